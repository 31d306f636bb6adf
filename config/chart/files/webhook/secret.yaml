# The operator fills this in. It has no data here, so applying it again keeps the certificate.
apiVersion: v1
kind: Secret
metadata:
  name: poolwright-webhook-cert
  namespace: poolwright-system
