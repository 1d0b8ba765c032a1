image:
  # Where deploy/images/build pushed the images. Empty: they are already on the nodes.
  registry: ""
  # Empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

model:
  # An OpenAI-compatible endpoint and its model. With neither a URL nor a key, each orchestrator
  # downloads the embedded model, which takes 13 GB of disk while it is prepared.
  baseUrl: ""
  name: ""
  # A Secret with the endpoint's key under "api-key".
  existingSecret: ""
  # Replaces orchestrator.resources when the embedded model runs.
  embeddedResources:
    requests: {cpu: "1", memory: 6Gi, ephemeral-storage: 6Gi}
    limits: {cpu: "4", memory: 10Gi}

tenants:
  # A Secret with the file "tenants.json". Empty: the chart makes one tenant, with one key.
  existingSecret: ""
  # For `helm test` beside an existing Secret: a Secret with a tenant's key under "api-key".
  testKeySecret: ""

tls:
  # generated: the chart makes a private CA once, and keeps it across `helm upgrade`.
  # certManager: cert-manager issues and renews the certificates.
  # existing: you name three Secrets, each with tls.crt, tls.key and ca.crt.
  source: generated
  # More names by which callers reach the orchestrator.
  hosts: []
  certManager:
    # The issuer of the certificate that callers see. Empty: the chart's private CA.
    issuerRef: {}
  existing:
    # For the orchestrator's Service.
    server: ""
    # The orchestrator as a client. It must have the DNS name mathvote-orchestrator.
    client: ""
    # For RELEASE-executor.NAMESPACE.svc.CLUSTER_DOMAIN.
    executor: ""

orchestrator:
  # Used when autoscaling is off.
  replicas: 2
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 10
    targetCPUUtilization: 70
    # More HorizontalPodAutoscaler metrics, such as one on mathvote_in_flight.
    extraMetrics: []
  # The limit holds the server, the requests that wait, and two worksheets being read.
  resources:
    requests: {cpu: 250m, memory: 384Mi}
    limits: {cpu: "1", memory: 1Gi}
  service:
    type: ClusterIP
    port: 50051
    annotations: {}
  # Any of docs/settings.md, such as {concurrency: 256, strategy: paper}. Never put a key here.
  settings: {}
  # A ConfigMap of profiles. It is mounted as /profiles, for settings.profile to name.
  profilesConfigMap: ""
  extraEnv: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The page, HTTP and JSON, OpenAI's API and MCP, with the same certificate and keys as gRPC.
web:
  enabled: true
  # On the orchestrator's Service.
  port: 8443
  # The sites whose pages may call it, such as https://app.example.
  allowOrigins: []
  ingress:
    enabled: false
    host: ""
    className: ""
    # A Secret with the certificate that browsers see. Empty: the controller's default.
    tlsSecret: ""
    # The backend speaks TLS, streams, and takes uploads of 200 MiB. These tell ingress-nginx so.
    annotations:
      nginx.ingress.kubernetes.io/backend-protocol: HTTPS
      nginx.ingress.kubernetes.io/proxy-body-size: 201m
      nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
      nginx.ingress.kubernetes.io/proxy-read-timeout: "300"

executor:
  replicas: 2
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 10
    targetCPUUtilization: 70
    extraMetrics: []
  # Runs share the memory limit, less 448 MiB. Each takes its own limit, and 96 MiB more.
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: "2", memory: 3Gi}
  # For gVisor or Kata.
  runtimeClassName: ""
  extraEnv: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

valkey:
  # A Valkey or Redis of your own, such as valkeys://HOST:6379. Empty: the chart runs one.
  externalUrl: ""
  # A Secret with the password under "password". Empty: the bundled Valkey gets a random one.
  existingSecret: ""
  # For valkeys:// with a private CA: a Secret with its certificate under "ca.crt".
  caSecret: ""
  # Keeps the bundled Valkey's usage records and token counts on a volume, which outlives the chart.
  # Without it, they are lost whenever its pod is.
  persistence:
    enabled: true
    size: 1Gi
    # Empty: the cluster's default.
    storageClassName: ""
  image: valkey/valkey:8-alpine
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {cpu: "1", memory: 256Mi}

# The job store, which holds files and batches. It is used only with web.enabled.
postgres:
  # A database of your own, such as postgresql://USER@HOST:5432/DATABASE, in which that user may
  # create schemas. Empty: the chart runs one.
  externalUrl: ""
  # A Secret with the password under "password". Empty: the bundled Postgres gets a random one.
  existingSecret: ""
  # A Secret with a CA's certificate under "ca.crt", against which your server is then verified.
  caSecret: ""
  # The bundled Postgres's volume, which outlives the chart.
  persistence:
    size: 10Gi
    # Empty: the cluster's default.
    storageClassName: ""
  # The volume opens only with the major version that made it.
  image: postgres:17-alpine
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: "2", memory: 1Gi}

# Routes from a Gateway of yours. They need Gateway API 1.4 or later, for BackendTLSPolicy.
gateway:
  enabled: false
  # Its HTTPS listeners, such as [{name: public, namespace: gateways, sectionName: https}].
  parentRefs: []
  # The names that callers use, which must differ. Empty: that port gets no route.
  webHost: ""
  grpcHost: ""
  # Or HTTPRoute, for a Gateway that does not apply a BackendTLSPolicy to a GRPCRoute.
  grpcRouteKind: GRPCRoute
  # A ConfigMap with the CA of the orchestrator's certificate under "ca.crt", or "System" for the
  # public CAs. Not needed while tls.source is generated.
  backendCA: ""

networkPolicy:
  enabled: true
  # The peers that may scrape the executors. Without any, only the orchestrator reaches them.
  metricsFrom: []

serviceMonitor:
  enabled: false
  labels: {}

# The alerts of files/alerts.yaml, for the Prometheus Operator. They need serviceMonitor.enabled.
prometheusRule:
  enabled: false
  labels: {}

# files/dashboard.json, in a ConfigMap with the labels that Grafana's sidecar looks for.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

clusterDomain: cluster.local
