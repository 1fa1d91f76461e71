input:
  label: doors
  redis_streams:
    url: redis://queue.test:6379/1
    kind: simple
    streams: [north, south]
    consumer_group: desk
    tls: {enabled: true, client_certs: [{cert: ""}]}
pipeline:
  processors:
    - dedupe: {cache: seen, key: "${! this.door }"}
    - bloblang: root.door = this.door
cache_resources:
  - label: seen
    redis: {url: "redis://cache.test", prefix: "seen:", default_ttl: 1h}
output:
  http_client:
    url: https://desk.test/doors/${! this.door }
    headers: {Door: "${! this.door }", Accept: text/plain}
    payload: ${! this.door } is open
    oauth2: {enabled: true, client_key: me, client_secret: x, token_url: "https://id.test/", endpoint_params: {audience: [desk]}}
    drop_on: [501]
    batching: {count: 1}
