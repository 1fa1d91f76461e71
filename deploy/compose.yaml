# A real Pulsar and a real Cassandra to develop against. Neither asks for a
# password, so their ports are published on loopback only.
name: tocsin

services:
  pulsar:
    image: apachepulsar/pulsar:4.2.1
    # The broker tells clients to come back to this address, so they must run on the host.
    command: [bin/pulsar, standalone, --advertised-address, localhost, --no-functions-worker, --no-stream-storage]
    ports: ["127.0.0.1:6650:6650", "127.0.0.1:8080:8080"]
    volumes: ["pulsar:/pulsar/data"]
    healthcheck:
      test: [CMD, bin/pulsar-admin, brokers, healthcheck]
      interval: 10s
      timeout: 30s
      retries: 18

  # Pulsar makes topics on demand, but not the tenant and namespace of Event Canal's.
  pulsar-namespace:
    image: apachepulsar/pulsar:4.2.1
    network_mode: service:pulsar
    depends_on:
      pulsar: {condition: service_healthy}
    command:
      - sh
      - -ec
      - |
        bin/pulsar-admin tenants get assure1 || bin/pulsar-admin tenants create assure1
        bin/pulsar-admin namespaces policies assure1/event || bin/pulsar-admin namespaces create assure1/event
        bin/pulsar-admin namespaces set-retention assure1/event --time 1d --size 1G

  cassandra:
    image: cassandra:5.0
    environment:
      MAX_HEAP_SIZE: 1G
      HEAP_NEWSIZE: 256M
      CASSANDRA_BROADCAST_RPC_ADDRESS: 127.0.0.1
    ports: ["127.0.0.1:9042:9042"]
    volumes: ["cassandra:/var/lib/cassandra"]
    healthcheck:
      test: [CMD, cqlsh, -e, SELECT release_version FROM system.local]
      interval: 10s
      timeout: 30s
      retries: 18

volumes:
  pulsar:
  cassandra:
