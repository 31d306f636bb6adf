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
{{- range $server, $usual := dict "webhook" 9443 "metrics" 8443 "health" 8081 }}
{{- $port := int (get $.Values $server).port }}
{{- if ne $port $usual }}
- --{{ $server }}-address=:{{ $port }}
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

{{/* Given (list root name): the objects of that named template, each with commonLabels. Every template goes through this. */}}
{{- define "poolwright.labelled" -}}
{{- $root := first . -}}
{{- range regexSplit "(?m)^---$" (include (last .) $root) -1 }}
{{- $object := fromYaml . }}
{{- with $object.Error }}{{ fail . }}{{ end }}
{{- if $object }}
{{- with $root.Values.commonLabels }}
{{- $_ := set $object.metadata "labels" (merge (dict) ($object.metadata.labels | default dict) .) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
