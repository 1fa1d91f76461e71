bam:
  files: ["${BAM_DEPLOYMENT:-deployment}/*"]
  cassandra: {hosts: ["${CASSANDRA_HOST:-127.0.0.1}"], port: "${CASSANDRA_PORT:-9042}"}
  email: {host: "${SMTP_HOST}", port: "${SMTP_PORT:-587}", from: bam@example.com}
  sms:
    smpp: {address: "${SMPP_ADDRESS}", system_id: "${SMPP_SYSTEM_ID}", password: "${SMPP_PASSWORD}"}
