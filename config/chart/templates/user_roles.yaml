{{- include "poolwright.labelled" (list . "poolwright.user_roles") }}

{{- define "poolwright.user_roles" }}
{{ .Files.Get "files/rbac/tenant_roles.yaml" }}
---
{{ .Files.Get "files/rbac/metrics_reader.yaml" }}
---
{{ include "poolwright.relocate" (list . "files/rbac/instance_reader.yaml") }}
{{- end }}
