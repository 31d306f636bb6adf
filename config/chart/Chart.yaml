apiVersion: v2
name: poolwright
description: Keeps vSphere resource pools as their Kubernetes manifests say.
type: application
version: 0.1.0
appVersion: dev
# The CRDs' rules use optionalOldSelf, and need validation ratcheting. Both are on from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [vsphere, vcenter, resource-pool, operator]
