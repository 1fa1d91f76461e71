job: plant.yaml
env: {DESK: "https://desk.test"}
tests:
  - name: request
    events: [{from: pumps, event: {pump: P1, bar: 7}}]
    expect:
      - {at: 1m, method: POST, url: "https://desk.test/", headers: {Pump: P2, Authorization: x}, body: 8 bar, body_contains: psi, body_has: {}}
  - name: exact JSON
    events: [{from: echo, event: {id: 9007199254740993, n: 1, list: [1, 2], deep: [{a.b: true}], extra: null}}]
    expect:
      - body: {id: 9007199254740992, n: "1", list: [1], deep: [{a.b: false}], lost: null}
  - name: empty body
    events: [{from: echo, event: {}}]
    expect: [{body: ""}]
  - name: too many
    events: [{from: echo, event: {}, repeat: 2}]
    allow_unexpected: true
    expect: [{rule: echo}]
  - name: forbidden
    events: [{from: echo, event: {}}]
    expect: [{to: desk}, {rule: echo, count: 0}]
  - name: unexpected
    events:
      - {from: echo, event: {a: 1}}
      - {from: doors, event: {open: true}}
    wait: 1h
    expect: nothing
  - name: a dead letter is never allowed
    events: [{from: doors, event: {broken: true}}, {from: echo, event: {}}]
    allow_unexpected: true
    expect: [{rule: echo}]
  - name: still held
    events: [{from: doors, event: {open: true}, repeat: 5, every: 1m}]
    expect: [{rule: openings}]
  - name: another reason
    events: [{from: pumps, event: {bar: 7, ts: "${now - 2h}"}}]
    expect: [{withheld: duplicate}]
  - name: order
    events: [{from: echo, event: {n: "${n}"}, repeat: 2}]
    in_order: true
    expect: [{body: {n: 2}}, {body: {n: 1}}]
  - name: a near miss is not another's surplus
    events: [{from: echo, event: {n: "${n}"}, repeat: 2}]
    expect: [{rule: echo}, {body: {n: 3}}]
