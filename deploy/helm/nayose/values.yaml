# No image is published: build deploy/container/Dockerfile, and push it to your registry.
image:
  repository: nayose
  tag: "" # Required.
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

configuration:
  # The text of nayose.yaml. Required: --set-file configuration.text=nayose.yaml
  text: ""
  # The files that it names, by their paths from it: --set-file 'configuration.files.layouts/products\.cpy=layouts/products.cpy'
  files: {}
  # Runs "nayose apply" after each install, upgrade and rollback. Without it, loads wait after a change until you do.
  apply: true

# s3://BUCKET/PREFIX, with any parameters. Required.
blobs: ""

# The chart makes no Secret, and takes no password as a value.
secrets:
  # A Secret of yours. Required. Each of its keys is a file in /etc/nayose-secrets, which the configuration can name too.
  existingSecret: ""
  # Its keys that hold these. Leave blank those that you do not use.
  databaseKey: database # The PostgreSQL URL.
  trinoKey: "" # Trino's URL.
  tokenisingKey: "" # The secret of feeds that tokenise.
  awsCredentialsKey: "" # A credentials file in AWS's format, unless the service account has a role.

# Give one of these two.
tls:
  # A Secret of the type kubernetes.io/tls. A renewed certificate is read when the pods restart.
  existingSecret: ""
  # Serves without TLS, behind an ingress or a mesh that has it.
  plainHTTP: false

log: {format: json, level: info}

stop:
  # How long an unready pod still takes requests, and how long those in flight then have.
  drainSeconds: 5
  graceSeconds: 20

# A starting point. A bulk load needs memory in proportion to its records.
resources:
  requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 10Gi}
  limits: {memory: 8Gi}
# The most room for a pod's scratch files and its cache of Parquet.
scratchSize: 30Gi

disruptionBudget: {maxUnavailable: 1}

service: {type: ClusterIP, port: 8080}
serviceAccount:
  annotations: {}

# For the Prometheus operator.
serviceMonitor:
  enabled: false
  # A Secret whose key "token" holds a token that may monitor.
  tokenSecret: ""
  labels: {}
  tlsConfig: {}

extraArgs: []
extraEnv: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
