# Tells the duty desk of urgent readings from a cold store, once each.
name: cold-store-alerts
type: pipeline
selector:
  match_labels:
    site: depot
config:
  input:
    http_server:
      address: "127.0.0.1:8088"
      path: /readings
      allowed_verbs: [POST]
  pipeline:
    processors:
      - dedupe:
          cache: reported
          key: '${! json("ref") }'
      - mapping: |
          root = if ["alarm", "urgent"].contains(this.level) { this } else { deleted() }
      - mapping: |
          root.text = "%s in %s: %s".format(this.level.uppercase(), this.room, this.note)
          root.ref = this.ref
  cache_resources:
    - label: reported
      memory:
        default_ttl: 1h
  output:
    http_client:
      url: "${RECEIVER_URL:http://127.0.0.1:8089/desk}"
      verb: POST
      headers:
        Content-Type: application/json
      retries: 4
      retry_period: 100ms
      max_in_flight: 1
