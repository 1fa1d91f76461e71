job: values.yaml
env:
  # In a cluster, the release's Secret sets this.
  MYSQL_DSN: canal:unused@tcp(db.example:3306)/
tests:
  - name: the default values publish each change, in order
    events:
      - event: {op: insert, at: "${now}", key: "7", row: {EventID: 7, Severity: 5}}
      - {after: 1m, event: {op: update, at: "${now}", key: "7", row: {EventID: 7, Severity: 0}}}
    in_order: true
    expect:
      - url: persistent://assure1/event/canal
        body_has: {event: {EventID: 7, Severity: Critical}}
      - body_has: {event: {EventID: 7, Severity: Normal}}
