secrets: {SHOP_TOKEN: test-token}
scenarios:
  - name: the caller gets a price without waiting for the run
    script:
      - webhook: {path: quotes, headers: {Authorization: Bearer test-token}, body: {kilos: 2.5}}
      - expect:
          - {answer: {price: 10}}
          - {status: waiting}
      - advance: 1 hour
      - expect: {step: Expire, message: The quote of 10 EUR has expired.}

  - name: a wrong token starts nothing
    script:
      - webhook: {path: quotes, headers: {Authorization: Bearer wrong}, body: {kilos: 1}, refused: true}
      - expect: {runs: 0}
