# docs/install.md explains these values, and docs/reference.md lists every field of a profile.

# No image is published. `make images push REGISTRY=…` prints the values to put here.
images:
  operator: {repository: localhost/research-operator, tag: dev}
  runner: {repository: localhost/research-runner, tag: dev}
  pullPolicy: IfNotPresent
# Runners use these too, unless runner.imagePullSecrets is set. They need a copy in the task's namespace.
imagePullSecrets: []

database:
  # A Secret in the release's namespace that holds a postgresql:// URL.
  existingSecret: {name: research-db, key: url}
  # Or the URL itself, from which the chart makes a Secret. It wins over existingSecret.
  url: ""
  # role: each task logs in as its own role. shared: every runner holds the operator's login.
  isolation: role
  # How a task's password reaches Postgres. verifier: hashed. plain, which Neon needs: as it is, over TLS only.
  rolePassword: verifier
  # The server's CA, as PEM text or from a Secret. Name it in the URL:
  # ?sslmode=verify-full&sslrootcert=/etc/database/ca.crt
  ca: ""
  caSecret: {name: "", key: ca.crt}

replicas: 1
maxConcurrentTasks: 20
maxConcurrentTasksPerNamespace: 20
# Empty: all. With a list, the chart makes Roles in those namespaces and no ClusterRole.
watchNamespaces: []
logFormat: text
# How long the operator waits, as in {nodeLoss: 60s}.
timing: {}
# Marks this release's threads in Postgres. By default, <namespace>.<release>.
# Clusters that share a database must differ in it.
installation: ""

# Empty on purpose: Helm would merge a default key, price or URL into your own model.
# Until you give the profile `default` a model, or define only other profiles, it is:
#
#   default:
#     model:
#       baseURL: https://api.relax.ai/v1
#       name: Nemotron-3-Super
#       apiKeySecret: {name: research-model, key: api-key}
#
# A profile may offer MCP servers, which a task chooses in sources.use. The Secret is in the task's namespace.
#
#   default:
#     mcp:
#       wiki:
#         url: https://wiki.example.com/mcp
#         description: The company's wiki
#         tokenSecret: {name: wiki, key: token}
#         tools: [search, fetch]
profiles: {}

# For every runner pod. It has the fields of a profile's `pod`, which adds to it.
runner:
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 512Mi}

# The operator's pod.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}
env: []
volumes: []
volumeMounts: []
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
serviceAccount:
  annotations: {}

# For the operator's and the gateway's pods. On OpenShift, which assigns ids, 65532 is left out.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
# On every object of the chart.
commonLabels: {}

gateway:
  enabled: false
  # Where people open it, for the links in Slack messages. By default, the Ingress's address.
  url: ""
  replicas: 1
  service:
    type: ClusterIP
    annotations: {}
    loadBalancerSourceRanges: []
  ingress:
    enabled: false
    className: ""
    host: ""
    # The Secret with the host's certificate. Callers send bearer tokens, so use one.
    tlsSecret: ""
    annotations: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    # It needs this much only while it makes a long PDF.
    limits: {memory: 1Gi}
  env: []
  volumes: []
  volumeMounts: []
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

crds:
  # false where another release, or an admin, owns them.
  install: true

rbac:
  # Add tasks and schedules to the built-in view, edit and admin roles.
  # With watchNamespaces, make a view and an edit Role in each namespace instead.
  userRoles: true

networkPolicy:
  enabled: false
  # Where to confine runners. By default, watchNamespaces.
  runnerNamespaces: []
  # Runners may reach DNS and public addresses. Add rules for a private database, model, search service
  # or MCP server; one in the cluster is private.
  runnerEgress: []
  # Who may reach the operator's metrics, and the gateway. Empty: anyone.
  metricsFrom: []
  gatewayFrom: []

# Both need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
