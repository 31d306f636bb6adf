{{- include "poolwright.labelled" (list . "poolwright.monitoring") }}

{{- define "poolwright.monitoring" }}
{{ include "poolwright.relocate" (list . "files/manager/metrics_service.yaml") }}
{{- $labels := .Values.monitoring.labels | default dict }}
{{- $files := list }}
{{- if .Values.monitoring.serviceMonitor }}
{{- $files = append $files "files/monitoring/service_monitor.yaml" }}
---
{{ include "poolwright.relocate" (list . "files/monitoring/scraper.yaml") }}
{{- end }}
{{- if .Values.monitoring.alerts }}
{{- $files = append $files "files/monitoring/prometheus_rule.yaml" }}
{{- end }}
{{- range $files }}
{{- $object := include "poolwright.relocate" (list $ .) | fromYaml }}
{{- with $labels }}{{ $_ := set $object.metadata "labels" . }}{{ end }}
---
{{ toYaml $object }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: poolwright-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) $labels (dict "grafana_dashboard" "1") | toJson }}
data:
  poolwright.json: {{ .Files.Get "files/monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
