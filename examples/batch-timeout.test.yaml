scenarios:
  - name: a full batch goes at once, the rest after five seconds
    replies:
      Write: {status: 204}
    script:
      - put: {queue: page-views, elements: [1, 2, 3, 4]}
      - advance: 1 minute
      - expect:
          - {call: Write, at: 0s, body: {rows: [1, 2, 3]}}
          - {call: Write, at: 5s, body: {rows: [4]}}
          - {runs: 2, status: succeeded}
          - {queue: page-views, length: 0}
