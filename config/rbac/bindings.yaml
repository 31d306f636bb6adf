apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolwright
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: poolwright
subjects:
  - kind: ServiceAccount
    name: poolwright
    namespace: poolwright-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolwright
  namespace: poolwright-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: poolwright
subjects:
  - kind: ServiceAccount
    name: poolwright
    namespace: poolwright-system
