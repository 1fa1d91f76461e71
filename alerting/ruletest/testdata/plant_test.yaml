job: plant.yaml
env: {DESK: "https://desk.test"}
start: 2027-03-02T02:30:00+05:30 # 21:00 in UTC
tests:
  - name: the whole request
    events:
      - {from: pumps, event: {pump: P1, bar: 7.50}}
    expect:
      - rule: pressure
        to: desk
        at: 0s
        method: put
        url: https://desk.test/alerts
        headers: {pump: P1, Absent: ""}
        body: 7.50 bar
        body_contains: [bar, "7.5"]

  - name: the clock and the count in an event
    events:
      - from: echo
        at: 1h
        repeat: 2
        every: 1500ms
        event: {n: "${n}", id: "p-${n}", at: "${now}", s: "${now - 1d2h | unix}", ms: ["${now+1s|unix_ms}"], plain: "$${n}"}
      - {from: echo, after: 1m, json: '{"text": "${now | unix}", "big": 9007199254740993}'}
    in_order: true
    expect:
      - body: {n: 1, id: p-1, at: "2027-03-01T22:00:00Z", s: 1803844800, ms: [1803938401000], plain: "${n}"}
      - body_has: {n: 2, at: "2027-03-01T22:00:01.5Z"}
      - {at: 2027-03-01T22:01:01.5Z, body: '{"big": 9007199254740993.0, "text": "1803938461"}'}

  - name: expiry, dedupe and silence
    events:
      - {from: pumps, event: {pump: P1, bar: 7, ts: "${now - 1h}"}}
      - {from: pumps, event: {pump: P1, bar: 7, ts: "${now - 59m}"}, repeat: 3, every: 5m}
      - {from: pumps, event: {pump: P1, bar: 7}, at: 2027-03-01 23:30+01:00}
    expect:
      - withheld: expired
      - {withheld: duplicate, at: 5m}
      - {rule: pressure, count: 2}
      - {withheld: silenced, at: 90m}

  - name: a digest comes due
    events:
      - {from: doors, event: {open: true}, repeat: 10000, every: 100ms}
    expect:
      - {withheld: digested, count: 10000}
      - {at: 1h, body: {openings: 10000}}

  - name: a digest is not due yet
    events:
      - {from: doors, event: {open: true}}
    wait: 59m
    expect: nothing

  - name: dead letters
    events:
      - {from: doors, event: {broken: true}}
      - json: '{"cut":'
    expect:
      - {dead: true, rule: callback, error: callback}
      - dead: true

  - name: a loose expectation leaves a strict one its notification
    events:
      - {from: pumps, file: pumps.jsonl, every: 1s}
    expect:
      - rule: pressure
      - {at: 0s, body: 7 bar}

  - name: only some are of interest
    events:
      - {event: {pump: P1, bar: 7}}
    allow_unexpected: true
    expect:
      - rule: pressure
      - {rule: callback, count: 0}
