# Where `make image IMG=...` pushed. The default is a placeholder.
image:
  repository: localhost/poolwright
  tag: dev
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

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
