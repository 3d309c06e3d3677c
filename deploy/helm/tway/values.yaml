image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

clusterDomain: cluster.local

# How long a restarted coordinator or etcd member is up before the next one stops. DNS caches must have expired by then.
minReadySeconds: 30

token:
  # A Secret with the key `token`. Without one, the chart makes a token and keeps it across upgrades.
  existingSecret: ""
  # Raise this to replace the chart's token.
  generation: 1
  # Also accept the token before, or the key `previous-token` of the existing Secret.
  acceptPrevious: false

tls:
  # A Secret with tls.crt, tls.key and ca.crt, for *.RELEASE-coordinator.NAMESPACE.svc.CLUSTER_DOMAIN.
  # Without one or cert-manager, the chart makes certificates for ten years and keeps them across upgrades.
  existingSecret: ""
  # Further names in the coordinators' certificate.
  extraHosts: []
  certManager:
    enabled: false
    # Such as {name: company-ca, kind: ClusterIssuer}; it must fill in ca.crt. The default is an authority of its own.
    issuerRef: {}

coordinator:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 4Gi }
  # Such as TWAY_KEEP, or TWAY_BLOBS with AWS_*.
  env: []
  nodeSelector: {}
  tolerations: []

worker:
  # Without autoscaling.
  replicas: 2
  # Whole cores. This is the CPU limit, and so the number of threads.
  cpus: 2
  # The default is the limit.
  cpuRequest: ""
  memory: 2Gi
  # How long running tasks may go on after SIGTERM before they are handed back.
  graceSeconds: 20
  env: []
  nodeSelector: {}
  tolerations: []

autoscaling:
  # none; hpa, which needs tway_tasks_pending as an external metric; or keda, which needs prometheusUrl.
  kind: none
  # Only KEDA can go to zero. The default is 0 with KEDA, and 1 with an HPA.
  minReplicas: null
  maxReplicas: 20
  prometheusUrl: ""

etcd:
  # Members of an etcd of your own. With any, the chart runs none.
  endpoints: []
  # For those: a Secret with tls.crt, tls.key and ca.crt.
  existingSecret: ""
  # Without one, that Secret needs only ca.crt. Log in by TWAY_ETCD_USER and TWAY_ETCD_PASSWORD in coordinator.env.
  clientCertificate: true
  # For those: allow http, since a service mesh or a VPN protects it.
  networkIsEncrypted: false
  quotaGiB: 2
  image: gcr.io/etcd-development/etcd:v3.5.21
  storage: 8Gi
  storageClassName: null
  retention: 10m
  resources:
    requests: { cpu: 100m, memory: 512Mi }
    limits: { memory: 4Gi }
  nodeSelector: {}
  tolerations: []
  backup:
    # A claim that every node can mount. With one, each schedule keeps its latest snapshot there, as NAME.db.
    claim: ""
    schedules: { hourly: "17 * * * *", daily: "37 3 * * *", weekly: "47 3 * * 0" }
  # The members' data is in this folder of their volumes.
  folder: data
  # Stop the cluster, and fill that folder from this snapshot, such as `hourly`. See docs/operations.md.
  restore: ""

networkPolicy:
  enabled: true
  # Who may reach the coordinators besides the workers, as NetworkPolicy peers. The default is the release's namespace.
  clients:
    - podSelector: {}
  # Who may scrape the coordinators and etcd.
  monitoring:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

monitoring:
  # PodMonitors and alert rules, for the Prometheus operator.
  prometheus: false
  # The labels that your Prometheus selects them by.
  labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
