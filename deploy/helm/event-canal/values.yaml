image:
  # An image built from deploy/Dockerfile.
  repository: tocsin
  tag: latest
  pullPolicy: IfNotPresent
  pullSecrets: []

global:
  # If set, it goes before image.repository.
  imageRegistry: ""

# Event Canal's settings. They go into a ConfigMap, so none may be secret.
# REDUNDANCY_PRIMARY_URL makes a release the secondary of a pair.
configData:
  LOG_LEVEL: INFO
  STREAM_INPUT: mysql:///Event
  STREAM_OUTPUT: persistent://assure1/event/canal
  PULSAR_URL: pulsar://pulsar-broker:6650
  REDUNDANCY_POLL_PERIOD: 5
  REDUNDANCY_FAILOVER_THRESHOLD: 4
  REDUNDANCY_FALLBACK_THRESHOLD: 1

# A Secret that you create, by default named as the release. Its keys are MYSQL_DSN,
# PULSAR_TOKEN if the broker wants one, REDUNDANCY_TOKEN for a pair, and STORE_URL
# for a shared store.
secretName: ""

redundancy:
  enabled: false
  # How the primary is reached. A secondary in another cluster needs more than ClusterIP.
  serviceType: ClusterIP

# More than one needs store.shared. One reads while the others stand by.
replicas: 1

store:
  # Use the Redis at STORE_URL in place of a volume.
  shared: false
  # The store's default limits add up to 6 GiB.
  size: 10Gi
  storageClass: ""

resources:
  requests: {cpu: 100m, memory: 256Mi}
