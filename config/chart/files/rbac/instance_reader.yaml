# kubectl pool reads the operator's instance here, to tell whose mark a pool carries.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolwright-instance-reader
  namespace: poolwright-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [poolwright]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolwright-instance-reader
  namespace: poolwright-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: poolwright-instance-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
