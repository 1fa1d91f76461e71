job: values.yaml
env:
  DB_PASSWORD: unused
tests:
  - name: a changed event is published in the canal's schema
    events:
      - event:
          op: update
          at: ${now}
          key: "9007199254740993"
          row: {EventID: 9007199254740993, Node: router-7, Severity: 4, Details: '{"port":3}'}
    expect:
      - url: persistent://assure1/event/canal
        body_has:
          _version: 5.0.0
          event: {EventID: 9007199254740993, Node: router-7, Severity: Major, Details: {port: 3}}
