apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: poolwright
  namespace: poolwright-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: poolwright
      app.kubernetes.io/component: metrics
  # Makes job="poolwright", which the alerts select.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: metrics
      scheme: https
      # Keeps each Pool's own namespace label, in place of the operator's. Where this is overruled, pool_namespace has it.
      honorLabels: true
      authorization:
        credentials: {name: poolwright-scraper, key: token}
      tlsConfig:
        insecureSkipVerify: true
