# Apply beside config/default. Needs the Prometheus Operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - scraper.yaml
  - service_monitor.yaml
  - prometheus_rule.yaml
configMapGenerator:
  - name: poolwright-dashboard
    namespace: poolwright-system
    files: [poolwright.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
