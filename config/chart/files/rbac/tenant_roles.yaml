# These join Kubernetes' own view, edit and admin roles. They leave out
# VSphereAccounts, which hold every tenant's grants, and writes to status, where
# the operator records which pool an object owns.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolwright-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [resource.vsphere.kubeform.com]
    resources: [pools, placementpolicies, poolsets, poolgrants]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolwright-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [resource.vsphere.kubeform.com]
    resources: [pools, placementpolicies, poolsets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [resource.vsphere.kubeform.com]
    resources: [poolgrants]
    verbs: [get, list, watch]
