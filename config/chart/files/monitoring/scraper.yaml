# The metrics port has a self-signed certificate, so Prometheus cannot tell who
# it talks to. It sends this account's token, which opens /metrics and no more.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolwright-scraper
  namespace: poolwright-system
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: poolwright-scraper
  namespace: poolwright-system
  annotations:
    kubernetes.io/service-account.name: poolwright-scraper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolwright-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: poolwright-metrics-reader
subjects:
  - kind: ServiceAccount
    name: poolwright-scraper
    namespace: poolwright-system
