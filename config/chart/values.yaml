# Where you pushed the image. A name under localhost is for an image that was loaded into the nodes.
image:
  repository: localhost/poolwright
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which wins over tag.
  digest: ""
  pullPolicy: IfNotPresent
# Names of Secrets in the release's namespace.
imagePullSecrets: []

# Pods of each Deployment. One leads; all serve the webhook.
replicas: 2

# Watch only these namespaces, and get access to Secrets only there. They must
# exist. Empty means all.
namespaces: []

# One more Deployment for each name, which takes the objects whose shardLabel
# has that value. The main Deployment takes all the rest.
shards: []
shardLabel: vsphere.kubeform.com/shard

# The operator's flags. One that is left out keeps the operator's default.
# To set some, remove the {} too.
operator: {}
#  instance: ""            # the owner in each pool's mark; default: kube-system's UID
#  readOnly: false         # write nothing to vCenter
#  allowedEndpoints: []    # what Secrets may make the operator dial; default: all but link-local
#  allowedExtenders: []    # placement extenders that it may call; default: none
#  vcenterConcurrency: 16
#  settle: 2m
#  resync: 10m
#  tagPoll: 1m
#  usagePoll: 5m           # 0s turns it off
#  logLevel: info          # or debug
extraArgs: []
# GOMEMLIMIT is the memory limit below and GOGC is 50, unless they are given here.
extraEnv: []

# The ports that each pod listens on. A private GKE cluster lets the API server
# reach only 443 and 10250, so set webhook.port to 10250 there.
webhook:
  port: 9443
metrics:
  port: 8443
health:
  port: 8081
# Use the node's network, where the API server cannot reach pods, as on EKS with
# an overlay. Each pod then needs a node of its own with those three ports free,
# and a namespace whose pod security profile is privileged.
hostNetwork: false

crds:
  # The CRDs are upgraded with the release, and stay when it is uninstalled.
  install: true

certManager:
  # Have cert-manager issue the webhook's certificate, in place of the operator.
  enabled: false
  # An issuer of yours, as {kind: ClusterIssuer, name: corp}. Default: self-signed.
  issuerRef: {}

networkPolicy:
  enabled: true
  # Labels of the namespaces that may reach the metrics port. Empty means
  # {metrics: enabled}.
  metricsFrom: {}

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap labelled for Grafana's dashboard sidecar.
  dashboard: false
  # Added to all three, for your Prometheus's selectors.
  labels: {}

resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 1Gi

# These meet the restricted pod security profile. Yours are merged into them, and null removes a key.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# As a pod and its container write them: for a CA bundle, say, or a cloud's token.
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  annotations: {}

# Added to every object and pod. The chart's own labels win.
commonLabels: {}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
