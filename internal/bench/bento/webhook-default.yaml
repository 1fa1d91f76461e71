# The webhook job as first written, with one request in flight.
http: {enabled: false, address: "127.0.0.1:0"}
input:
  http_server: {address: "{{LISTEN}}", path: /events, allowed_verbs: [POST]}
pipeline:
  processors:
    - dedupe: {cache: seen, key: '${! json("id") }'}
    - mapping: 'root = if ["critical", "high"].contains(this.severity) { this } else { deleted() }'
    - mapping: |
        root.text = "[%s] %s: %s (event %s at %s)".format(this.severity.uppercase(), this.source, this.message, this.id, this.ts)
        root.event_id = this.id
        root.severity = this.severity
cache_resources:
  - {label: seen, memory: {}}
output:
  http_client:
    url: http://{{RECEIVER}}/notify
    headers: {Content-Type: application/json}
    retries: 5
    retry_period: 200ms
    max_in_flight: 1
