{{- include "poolwright.labelled" (list . "poolwright.webhook") }}

{{- define "poolwright.webhook" }}
{{- $webhooks := include "poolwright.relocate" (list . "files/webhook/manifests.yaml") | fromYaml }}
{{- if .Values.certManager.enabled }}
{{- $_ := set $webhooks.metadata "annotations" (dict "cert-manager.io/inject-ca-from" (printf "%s/poolwright-webhook" .Release.Namespace)) }}
{{- end }}
{{ toYaml $webhooks }}
---
{{ include "poolwright.relocate" (list . "files/webhook/service.yaml") }}
{{- if not .Values.certManager.enabled }}
---
{{ include "poolwright.relocate" (list . "files/webhook/secret.yaml") }}
{{- else }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: poolwright-webhook
  namespace: {{ .Release.Namespace | quote }}
spec:
  secretName: poolwright-webhook-cert
  dnsNames: [poolwright-webhook.{{ .Release.Namespace }}.svc]
  issuerRef: {{ .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "poolwright") | toJson }}
{{- if not .Values.certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: poolwright
  namespace: {{ .Release.Namespace | quote }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
{{- end }}
