apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: poolwright
  namespace: poolwright-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: poolwright-webhook
  namespace: poolwright-system
spec:
  secretName: poolwright-webhook-cert
  dnsNames: [poolwright-webhook.poolwright-system.svc]
  issuerRef: {kind: Issuer, name: poolwright}
