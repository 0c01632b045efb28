# `bide test` plays these on a clock that moves only when the script says so.
input: {name: Ada}
scenarios:
  - name: a reply ends the wait
    script:
      - expect: {step: Greet, message: "Hello, Ada"}
      - advance: 4 seconds
      - signal: {eventKey: reply, payload: {text: Hi}}
      - expect: {status: succeeded, output: {replied: true}}

  - name: without a reply it gives up
    script:
      - advance: 10 seconds
      - expect: {status: succeeded, output: {replied: false}}
