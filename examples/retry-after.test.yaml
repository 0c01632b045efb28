scenarios:
  - name: follows seconds, a date, and no header at all
    clock: 2027-01-04T09:00:00Z
    replies:
      Search:
        - {status: 429, headers: {Retry-After: 30}}
        - {status: 429, headers: {Retry-After: "Mon, 04 Jan 2027 09:05:00 GMT"}}
        - {status: 429}
        - {body: {hits: 3}}
    script:
      - advance: 1 hour
      - expect:
          - {call: Search, at: [0s, 30s, 5m, 6m]}
          - {output: {body: {hits: 3}}}

  - name: fails after five refusals
    replies:
      Search: {status: 429, headers: {Retry-After: 1}}
    script:
      - advance: 1 hour
      - expect:
          - {call: Search, count: 5}
          - {error: {code: ErrTimeout, node: Tries}}
