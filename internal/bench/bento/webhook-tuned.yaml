# The webhook job with the filter first, one mapping and a pool of outputs.
http: {enabled: false, address: "127.0.0.1:0"}
metrics: {none: {}}
input:
  http_server: {address: "{{LISTEN}}", path: /events, allowed_verbs: [POST]}
pipeline:
  processors:
    - mapping: |
        meta id = this.id
        root = if this.severity == "critical" || this.severity == "high" {
          {
            "text": "[%s] %s: %s (event %s at %s)".format(this.severity.uppercase(), this.source, this.message, this.id, this.ts),
            "event_id": this.id,
            "severity": this.severity
          }
        } else { deleted() }
    - dedupe: {cache: seen, key: '${! @id }'}
cache_resources:
  - {label: seen, memory: {}}
output:
  broker:
    pattern: greedy
    copies: 32
    outputs:
      - http_client:
          url: http://{{RECEIVER}}/notify
          headers: {Content-Type: application/json}
          max_in_flight: 2
          retries: 5
          retry_period: 200ms
