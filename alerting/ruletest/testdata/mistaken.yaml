job: plant.yaml
env: {DESK: "https://desk.test"}
start: yesterday
tests:
  - name: forgot
    events: [{event: {}}]
  - name: forgot
    expect: none
  - events:
      - {event: {ts: "${nwo}"}, at: 5m, from: pums}
      - {json: "${now - 2}", at: 1m}
      - {event: {}, file: absent.jsonl}
      - {event: text, every: 1s, after: -1s}
      - {event: {}, at: soon, repeat: 2000000}
      - {event: {}, repeat: 1000, every: 60000d}
    expect:
      - {rule: presure, to: dsk, bodi: x}
      - {withheld: dropped, url: "https://desk.test"}
      - {error: x, body_has: text, count: -1}
      - body:
