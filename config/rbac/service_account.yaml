apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolwright
  namespace: poolwright-system
