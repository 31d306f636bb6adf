{{- if .Values.networkPolicy.enabled }}
{{- $policy := include "poolwright.relocate" (list . "files/manager/network_policy.yaml") | fromYaml }}
{{- with .Values.networkPolicy.metricsFrom }}
{{- $_ := set (last $policy.spec.ingress) "from" (list (dict "namespaceSelector" (dict "matchLabels" .))) }}
{{- end }}
{{ toYaml $policy }}
{{- end }}
