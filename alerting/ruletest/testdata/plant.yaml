sources:
  pumps: {file: {path: absent.jsonl}}
  doors: {file: {path: absent.jsonl}}
  echo: {file: {path: absent.jsonl}}
sinks:
  desk: {http: {url: "${DESK}/alerts", headers: {Authorization: Bearer hunter2}}}
silences:
  - {rule: pressure, from: 2027-03-01T22:00:00Z, until: 2027-03-01T23:00:00Z}
rules:
  - name: pressure
    from: pumps
    when: bar > 6
    expire: {at: ts, after: 1h}
    dedupe: {key: pump, for: 10m}
    send:
      - {to: desk, method: PUT, headers: {Pump: "{{pump}}"}, body: "{{bar}} bar"}
  - name: openings
    from: doors
    when: open
    digest: {for: 1h}
    send:
      - {to: desk, body: {openings: "{{@alert.count}}"}}
  - name: callback
    from: doors
    when: broken
    send:
      - {to: desk, url: "{{callback}}"}
  - name: echo
    from: echo
    send: [{to: desk}]
