# rules, with each condition said in another way.
REDIS: {HOST: 127.0.0.1, PORT: {{REDIS_PORT}}}
ALERTING:
  ALLOWED: true
  RULES:
{{#RULES}}
    - ALLOWED: true
      CONDITION: NOT (dbservice_data.severity < 4 OR NOT (dbservice_data.model in ['M{{I}}', 'spare-{{I}}']))
      CONSUMER: {BLOCK_TIMEOUT: 10, GROUP: dmserver_historyprocessor, STREAM_NAME: dbservice_events}
      DESTINATIONS:
        HTTP:
          - METHOD: POST
            URL: http://{{RECEIVER}}/rule/{{I}}
            HEADERS: {Content-Type: application/json}
            BODY:
              action: __stream__:dbservice_data.action
              cpe: __stream__:dbservice_data.id
              severity: __stream__:dbservice_data.severity
              note: __stream__:dbservice_data.note
            RETRIES: 5
{{/RULES}}
