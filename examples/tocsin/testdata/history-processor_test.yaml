job: history-processor.yaml
start: 2027-03-01T22:00:00Z
tests:
  - name: a deletion is posted, and told to the record's own address
    events:
      - from: records
        event: {record: {action: DELETE, id: 9007199254740993, URL: "https://crm.example/gone", ts: "${now - 29m | unix}"}}
    expect:
      - {method: POST, body: {what: DELETE, device: 9007199254740993}}
      - {method: GET, url: "https://crm.example/gone?device=9007199254740993&what=DELETE", body: ""}

  - name: a deletion expires after half an hour
    events:
      - from: records
        event: {record: {action: DELETE, id: 1, ts: "${now - 30m | unix}"}}
    expect:
      - withheld: expired

  - name: a record cannot point at a private address
    events:
      - from: records
        event: {record: {action: CREATE, id: 1, URL: "http://127.0.0.1:1/", ts: "${now | unix}"}}
    expect:
      - method: POST
      - {dead: true, error: --allow-host}

  - name: rules read only their own stream
    events:
      - {from: results, event: {record: {action: DELETE, id: 1}}}
    expect: nothing
