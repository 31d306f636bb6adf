apiVersion: v1
kind: Service
metadata:
  name: poolwright-webhook
  namespace: poolwright-system
spec:
  selector:
    app.kubernetes.io/name: poolwright
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
