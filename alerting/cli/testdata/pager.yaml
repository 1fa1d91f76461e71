sources:
  disks: {file: {path: "-"}}
sinks:
  on-call: {pager: {team: storage}}
rules:
  - name: disk-full
    from: disks
    when: used > 90
    send:
      - {to: on-call, body: "{{ host }} is {{ used }}% full"}
