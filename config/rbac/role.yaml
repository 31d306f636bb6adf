---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolwright
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingwebhookconfigurations
  verbs:
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - poolwright
  resources:
  - validatingwebhookconfigurations
  verbs:
  - update
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - placementpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - placementpolicies/status
  - poolgrants/status
  - poolsets/finalizers
  - vsphereaccounts/status
  verbs:
  - update
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - poolgrants
  verbs:
  - create
  - delete
  - list
  - watch
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - pools
  verbs:
  - create
  - delete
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
  - update
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - poolsets
  - vsphereaccounts
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - resource.vsphere.kubeform.com
  resources:
  - poolsets/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolwright
  namespace: poolwright-system
rules:
- apiGroups:
  - ""
  resourceNames:
  - poolwright
  resources:
  - configmaps
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - poolwright-webhook-cert
  resources:
  - secrets
  verbs:
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
