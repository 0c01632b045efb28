scenarios:
  - name: waits for the time in the reply
    replies:
      Render: {body: {id: r1, readyIn: 90}}
      Fetch: {body: {file: r1.mp4}}
    script:
      - advance: 5 minutes
      - expect:
          - {call: Fetch, at: [90s]}
          - {output: {body: {file: r1.mp4}}}

  - name: a reply without a duration fails the run, and never means no wait
    replies:
      Render: {body: {id: r1, readyIn: soon}}
    script:
      - expect: {error: {code: ErrInvalidArg, node: Estimate}}
