{{- define "poolwright.selector" -}}
app.kubernetes.io/name: poolwright
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "poolwright.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: poolwright
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* The flags that every shard has. operator.tagPoll becomes --tag-poll, and so on. */}}
{{- define "poolwright.args" -}}
- --leader-elect=true
{{- with .Values.namespaces }}
- {{ printf "--namespaces=%s" (join "," .) | quote }}
{{- end }}
{{- range $key, $value := .Values.operator }}
{{- if kindIs "slice" $value }}{{ $value = join "," $value }}{{ end }}
{{- if ne (toString $value) "" }}
- {{ printf "--%s=%v" (kebabcase $key) $value | quote }}
{{- end }}
{{- end }}
{{- if .Values.certManager.enabled }}
- --webhook-cert=external
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* Given (list root path): a manifest of the kustomize install, moved to the release's namespace. */}}
{{- define "poolwright.relocate" -}}
{{- $root := first . -}}
{{ $root.Files.Get (last .) | replace "namespace: poolwright-system" (printf "namespace: %q" $root.Release.Namespace) }}
{{- end }}
