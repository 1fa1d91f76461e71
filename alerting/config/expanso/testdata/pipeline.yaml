input:
  label: doors
  http_server:
    address: 127.0.0.1:8088
pipeline:
  processors:
    - mapping: |
        root.text = this.door + " is open"
output:
  http_client:
    url: ${DESK_URL:https://desk.example/hook}
    headers:
      Content-Type: application/json
