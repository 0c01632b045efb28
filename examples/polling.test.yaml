replies:
  Export: {status: 202, body: {id: e1}}
scenarios:
  - name: the pauses grow up to a minute
    replies:
      Check:
        - {body: {state: working}, times: 4}
        - {body: {state: ready, file: e1.csv}}
    script:
      - advance: 1 hour
      - expect:
          - {call: Check, at: [0s, 10s, 30s, 70s, 130s]}
          - {step: Ready, message: Download it from e1.csv}

  - name: an export that never finishes fails the run
    replies:
      Check: {body: {state: working}}
    script:
      - advance: 1 hour
      - expect:
          - {step: Poll, by: timed_out, at: 15 minutes}
          - {error: {code: ErrFailed, message: {$contains: e1}}}
