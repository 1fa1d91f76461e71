configData:
  LOG_LEVEL: INFO
  STREAM_INPUT: mysql:///Event
  STREAM_OUTPUT: persistent://assure1/event/canal
  MYSQL_DSN: canal:${DB_PASSWORD}@tcp(db.example:3306)/
  PULSAR_URL: pulsar://broker.example:6650
  REDUNDANCY_POLL_PERIOD: 5
  REDUNDANCY_FAILOVER_THRESHOLD: 4
  REDUNDANCY_FALLBACK_THRESHOLD: 1
redundancy:
  enabled: false
