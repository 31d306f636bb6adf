apiVersion: v2
name: poolwright
description: Keeps vSphere resource pools as their Kubernetes manifests say.
type: application
version: 0.1.0
appVersion: dev
# Validation ratcheting lets a stored object that newer rules refuse be edited and deleted.
kubeVersion: ">=1.33.0-0"
keywords: [vsphere, vcenter, resource-pool, operator]
