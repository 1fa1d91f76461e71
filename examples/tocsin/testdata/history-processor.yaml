LOGGING:
  LEVEL: info
REDIS:
  HOST: redis.invalid
  PASSWORD: ""
ALERTING:
  ALLOWED: true
  RULES:
    - &deleted
      ALLOWED: true
      CONDITION: record.action == 'DELETE'
      CONSUMER:
        BLOCK_TIMEOUT: 10
        GROUP: history
        STREAM_NAME: records
      EXPIRATION:
        SECONDS: 1800
        TS: record.ts
      DESTINATIONS:
        HTTP:
          - METHOD: POST
            URL: http://receiver.invalid/records
            HEADERS: &json
              Content-Type: application/json
            ARGS: &summary
              what: __stream__:record.action
              device: __stream__:record.id
            BODY: *summary
            RETRIES: 2
          - METHOD: GET
            URL: __stream__:record.URL
            HEADERS: *json
            ARGS: *summary
            RETRIES: 2
    - <<: *deleted
      CONDITION: (record.action == 'CREATE') OR (record.action == 'IMPORT')
    - <<: *deleted
      ALLOWED: false
      CONSUMER: {GROUP: history, STREAM_NAME: unread}
    - ALLOWED: true
      CONDITION: scenario_type == "campaign"
      CONSUMER: {BLOCK_TIMEOUT: 10, GROUP: history, STREAM_NAME: results}
      EXPIRATION: {SECONDS: 7200, TS: scenario.end_ts}
      DESTINATIONS:
        HTTP:
          - METHOD: POST
            URL: http://receiver.invalid/campaigns
            HEADERS: *json
            BODY:
              Device: __stream__:scenario.cpeid
              Outcome: __stream__:result
              Run: __stream__:scenario.envID
