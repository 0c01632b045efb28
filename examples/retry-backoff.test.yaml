scenarios:
  - name: the third try works
    replies:
      Charge:
        - {error: connection refused}
        - {status: 503}
        - {status: 201, body: {id: ch_1}}
    script:
      - expect: {wait: Charge, kind: retry, due: 2s}
      - advance: 1 minute
      - expect:
          - {call: Charge, at: [0s, 2s, 6s], method: POST, body: {amount: 4900}}
          - {step: Charged, message: Charge ch_1 went through.}

  - name: gives up after four tries
    replies:
      Charge: {status: 500}
    script:
      - advance: 1 minute
      - expect:
          - {call: Charge, at: [0s, 2s, 6s, 14s]}
          - {step: Give up, item: {error: {code: ErrHTTP, statusCode: 500}}}
