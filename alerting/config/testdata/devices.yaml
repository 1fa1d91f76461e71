sources:
  devices:
    redis: {address: "127.0.0.1:6379", stream: device_events, group: alerts}
sinks:
  crm:
    http:
      url: https://crm.example/hook
      headers: {Authorization: "Bearer ${CRM_TOKEN}"}
rules:
  - name: device-deleted
    from: devices
    when: device.action == 'DELETE'
    expire: {at: device.ts, after: 1h}
    send:
      - to: crm
        body: {id: "__stream__:device.id"}
