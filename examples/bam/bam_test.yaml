job: bam.yaml
env:
  BAM_DEPLOYMENT: ${TEST_DIR}/deployment
  SMTP_HOST: mail.example
  SMPP_ADDRESS: smsc.example:2775
  SMPP_SYSTEM_ID: bam
  SMPP_PASSWORD: unused
tests:
  - name: a busy country is mailed and texted
    events:
      - event: {country: Norway, requestCount: 1001}
    expect:
      - recipient: ops@example.com
        headers: {Subject: Busy country, From: bam@example.com}
        body: Norway made 1001 requests.
      - recipient: "+15555550123"
        body_contains: [Norway, "1001"]

  - name: a thousand requests are not yet busy
    events:
      - event: {country: Norway, requestCount: 1000}
    expect: nothing
