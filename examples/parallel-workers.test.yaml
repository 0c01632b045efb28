scenarios:
  - name: three pages at a time, each once
    replies:
      Fetch: {body: <html></html>}
    script:
      - advance: 1 minute
      - expect:
          - {call: Fetch, at: [0s, 0s, 0s, 1s, 1s, 1s, 2s]}
          - {call: Fetch, url: "https://www.example.com/legal", count: 1}
          - {step: Go home, count: 3}
          - {status: succeeded}
