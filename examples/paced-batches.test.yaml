scenarios:
  - name: seven contacts go in three batches
    replies:
      Contacts: {body: [a, b, c, d, e, f, g]}
      Upload: {status: 204}
    script:
      - advance: 1 minute
      - expect:
          - {call: Upload, at: 0s, body: {contacts: [a, b, c]}}
          - {call: Upload, at: 10s, body: {contacts: [d, e, f]}}
          - {call: Upload, at: 20s, body: {contacts: [g]}}
          - {step: Report, at: 20s, message: Uploaded 3 batches.}
