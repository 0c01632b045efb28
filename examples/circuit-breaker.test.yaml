scenarios:
  - name: opens, probes twice, closes, and loses nothing
    replies:
      Send:
        - {status: 503, times: 4}
        - {status: 202, times: 2}
    script:
      - put: {queue: texts, elements: [first, second]}
      - expect:
          - {wait: Open, due: 5m}
          - {queue: texts, elements: [second]}
      - advance: 1 hour
      - expect:
          - {call: Send, body: {text: first}, at: [0s, 0s, 0s, 5m, 10m]}
          - {call: Send, body: {text: second}, at: [10m]}
