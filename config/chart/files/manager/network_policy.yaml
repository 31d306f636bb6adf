# Egress stays open: users choose the vCenters, and --allowed-endpoints limits them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: poolwright
  namespace: poolwright-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: poolwright
  policyTypes: [Ingress]
  ingress:
    # No selector can name the API server, so the webhook takes any source.
    - ports:
        - {port: 9443, protocol: TCP}
    - from:
        - namespaceSelector:
            matchLabels:
              metrics: enabled
      ports:
        - {port: 8443, protocol: TCP}
