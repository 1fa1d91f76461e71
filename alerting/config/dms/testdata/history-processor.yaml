REDIS: {HOST: cache}
ALERTING:
  ALLOWED: true
  RULES:
    - CONDITION: device.action == 'DELETE'
      CONSUMER: {STREAM_NAME: device_events, GROUP: alerts}
      DESTINATIONS:
        HTTP:
          - URL: https://crm.example/hook
            BODY: {id: "__stream__:device.id"}
