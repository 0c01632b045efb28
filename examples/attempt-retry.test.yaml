replies:
  Sign in: {body: {id: s1}}
scenarios:
  - name: a failed download begins again with the sign-in
    replies:
      Download: [{status: 401}, {body: {balance: 12}}]
    script:
      - advance: 1 minute
      - expect:
          - {call: Sign in, at: [0s, 5s]}
          - {output: {body: {balance: 12}}}

  - name: gives up after three tries
    replies:
      Download: {error: connection reset}
    script:
      - advance: 1 minute
      - expect:
          - {call: Download, at: [0s, 5s, 15s]}
          - {error: {node: Give up, message: {$contains: connection reset}}}
