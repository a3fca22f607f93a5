# docs/kubernetes.md explains how these values work together.

# Build the image from packaging/Containerfile, and push it to your own registry.
image:
  repository: penstock
  tag: "" # the chart's appVersion if empty
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces RELEASE-penstock as the name of the objects.
fullnameOverride: ""

# A cluster also needs `store`, `admin`, and either `tls` or `plaintext.messaging`.
cluster:
  enabled: false
  nodes: 3
  # Before a stop, a node waits this long for the Service to stop sending it new clients.
  unrouteSeconds: 5
  # It then has this long to hand its queues and clients to the other nodes.
  drainSeconds: 30

# The first password of the user `admin`: a key of your own Secret, or the password itself.
# With neither, the broker makes one. Changing it later has no effect.
admin:
  existingSecret: ""
  key: password
  password: ""

# The URL of a PostgreSQL store: a key of your own Secret, or the URL itself.
# With neither, the store is SQLite on the volume.
store:
  existingSecret: ""
  key: url
  url: ""

# A Secret with tls.crt and tls.key. If empty, the broker makes its own certificate.
tls:
  existingSecret: ""

# Opens ports without TLS, beside 61617, 8883 and 9743.
plaintext:
  messaging: false # 61616 and 1883
  http: false # 9700

# Further host names by which clients reach the broker. The Service's and the Ingress's are known.
aliases: []

# Any of the broker's settings, such as `log.format: json`.
settings: {}

# Settings whose values are in Secrets, such as `ldap.bind_dn: {name: ldap, key: dn}`.
secretSettings: {}

# Secrets to mount. The key KEY of the Secret NAME is the file /etc/penstock/secrets/NAME/KEY.
secretFiles: []

# A definitions file, written as YAML, which is applied at each start.
definitions: {}

# Each pod's volume. Kubernetes does not let an upgrade change these.
persistence:
  size: 10Gi
  storageClass: ""
  accessMode: ReadWriteOnce

service:
  type: ClusterIP
  annotations: {}

# For the console and REST. Messaging clients use the Service.
# The defaults of the settings http.base_path and http.public_url follow from these.
ingress:
  enabled: false
  className: ""
  host: ""
  path: /
  tlsSecret: ""
  annotations: {}

# The family of the pods' addresses: IPv4 or IPv6.
ipFamily: IPv4

# How long a start may take. An upgrade of the store's format copies the store first.
startupSeconds: 3600

# The broker keeps its messages and buffers within half of the memory limit.
resources:
  requests: {cpu: 100m, memory: 512Mi}
  limits: {memory: 1Gi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  # Otherwise each start would make every file, private keys included, writable by the group.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# These go into the pod as they are. Without `affinity`, a cluster prefers one node on each machine.
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
