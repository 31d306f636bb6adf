apiVersion: v1
kind: Service
metadata:
  name: poolwright-metrics
  namespace: poolwright-system
  labels:
    app.kubernetes.io/name: poolwright
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: poolwright
  ports:
    - {name: metrics, port: 8443, targetPort: metrics}
