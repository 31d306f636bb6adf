{{- include "poolwright.labelled" (list . "poolwright.rbac") }}

{{- define "poolwright.rbac" }}
{{- $rules := .Files.Get "files/rbac/rules.yaml" | fromYaml }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: poolwright
  namespace: {{ .Release.Namespace | quote }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolwright
rules:
  {{- toYaml $rules.cluster | nindent 2 }}
  {{- if not .Values.namespaces }}
  {{- toYaml $rules.watched | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: poolwright
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolwright}
{{ include "poolwright.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolwright
  namespace: {{ .Release.Namespace | quote }}
rules:
  {{- toYaml $rules.own | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolwright
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: poolwright}
{{ include "poolwright.subjects" . }}
{{- if .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: poolwright-watched
rules:
  {{- toYaml $rules.watched | nindent 2 }}
{{- /* The operator's own namespace holds the Secrets of VSphereAccounts. */}}
{{- range append .Values.namespaces .Release.Namespace | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: poolwright-watched
  namespace: {{ quote . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: poolwright-watched}
{{ include "poolwright.subjects" $ }}
{{- end }}
{{- end }}
{{- end }}
