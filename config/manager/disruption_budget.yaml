apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: poolwright
  namespace: poolwright-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: poolwright
      app.kubernetes.io/component: main
