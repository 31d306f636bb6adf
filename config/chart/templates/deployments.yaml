{{- include "poolwright.labelled" (list . "poolwright.deployments") }}

{{- define "poolwright.deployments" }}
{{- $ports := list (int .Values.webhook.port) (int .Values.metrics.port) (int .Values.health.port) }}
{{- if ne (len (uniq $ports)) 3 }}{{ fail "webhook.port, metrics.port and health.port must differ" }}{{ end }}
{{- if and .Values.hostNetwork (has 10250 $ports) }}{{ fail "with hostNetwork, port 10250 is the kubelet's; choose another" }}{{ end }}
{{- /* The selectors come from one label, so every object has exactly one shard. */}}
{{- $main := dict "name" "poolwright" "component" "main" }}
{{- with .Values.shards }}
{{- $_ := set $main "selector" (printf "%s notin (%s)" $.Values.shardLabel (sortAlpha . | join ",")) }}
{{- end }}
{{- $deployments := list $main }}
{{- range .Values.shards }}
{{- $deployments = append $deployments (dict "name" (print "poolwright-" .) "component" (print "shard-" .) "selector" (printf "%s=%s" $.Values.shardLabel .)) }}
{{- end }}
{{- range $deployments }}
{{- $selector := include "poolwright.selector" .component }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- $selector | nindent 4 }}
spec:
  replicas: {{ $.Values.replicas }}
  {{- if $.Values.hostNetwork }}
  {{- /* A new pod may have no node with free ports until an old one has gone. */}}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) ($.Values.podLabels | default dict) ($.Values.commonLabels | default dict) | toYaml | nindent 8 }}
      {{- with $.Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: poolwright
      terminationGracePeriodSeconds: 60
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick $.Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if $.Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext: {{ toJson $.Values.podSecurityContext }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
      containers:
        - name: poolwright
          {{- with $.Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            {{- include "poolwright.args" $ | nindent 12 }}
            {{- with .selector }}
            - {{ print "--shard-selector=" . | quote }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- $given := dict }}
            {{- range $.Values.extraEnv }}{{ $_ := set $given .name true }}{{ end }}
            {{- if not $given.GOMEMLIMIT }}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
            {{- end }}
            {{- if not $given.GOGC }}
            - name: GOGC
              value: "50"
            {{- end }}
            {{- with $.Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ int $.Values.webhook.port }}}
            - {name: metrics, containerPort: {{ int $.Values.metrics.port }}}
            - {name: health, containerPort: {{ int $.Values.health.port }}}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $.Values.resources }}
          securityContext: {{ toJson $.Values.securityContext }}
          volumeMounts:
            - name: webhook-cert
              mountPath: /tmp/k8s-webhook-server/serving-certs
              readOnly: true
            {{- with $.Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: webhook-cert
          secret:
            secretName: poolwright-webhook-cert
        {{- with $.Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
