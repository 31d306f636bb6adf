{{- include "poolwright.labelled" (list . "poolwright.crds") }}

{{- define "poolwright.crds" }}
{{- /*
Not in crds/, which Helm never upgrades. Kept at uninstall, since deleting a CRD
deletes every object of its kind.
*/}}
{{- if .Values.crds.install }}
{{- range $name, $_ := .Files.Glob "files/crd/*.yaml" }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
---
{{ merge ($.Files.Get $name | fromYaml) (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
