job: job.yaml
env:
  RECEIVER_URL: https://desk.example/alerts
tests:
  - name: only alarms and urgent readings reach the desk
    events:
      - file: events.json
        every: 1m
    in_order: true
    expect:
      - at: 0s
        method: POST
        url: https://desk.example/alerts
        headers: {Content-Type: application/json}
        body: {text: "ALARM in freezer A: warmer than -15 C", ref: r-41}
      - {at: 2m, body: {text: "URGENT in dock 2: door open for 10 min", ref: r-43}}
      - {at: 4m, withheld: duplicate}
      - {at: 6m, body_has: {ref: r-46}}

  - name: a reading is reported again after an hour
    events:
      - event: {ref: r-1, level: alarm, room: freezer A, note: too warm}
        repeat: 3
        every: 40m
    expect:
      - {at: 0s, body_has: {ref: r-1}}
      - {at: 40m, withheld: duplicate}
      - {at: 1h20m, body_has: {ref: r-1}}

  - name: routine readings are dropped
    events:
      - event: {ref: "r-${n}", level: routine, room: dock 2, note: door closed}
        repeat: 10
    expect: nothing
