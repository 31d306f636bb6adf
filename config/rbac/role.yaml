---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolwright
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - pools
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - pools/status
  verbs:
  - patch
