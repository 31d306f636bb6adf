{{- include "poolwright.labelled" (list . "poolwright.network_policy") }}

{{- define "poolwright.network_policy" }}
{{- if .Values.networkPolicy.enabled }}
{{- $policy := include "poolwright.relocate" (list . "files/manager/network_policy.yaml") | fromYaml }}
{{- $_ := set (first (first $policy.spec.ingress).ports) "port" .Values.webhook.port }}
{{- $_ := set (first (last $policy.spec.ingress).ports) "port" .Values.metrics.port }}
{{- with .Values.networkPolicy.metricsFrom }}
{{- $_ := set (last $policy.spec.ingress) "from" (list (dict "namespaceSelector" (dict "matchLabels" .))) }}
{{- end }}
{{ toYaml $policy }}
{{- end }}
{{- end }}
