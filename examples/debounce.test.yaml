scenarios:
  - name: three quick edits are indexed once
    replies:
      Index: {status: 204}
    script:
      - start: {input: {document: plan, revision: 1}}
      - advance: 10s
      - start: {input: {document: plan, revision: 2}}
      - advance: 10s
      - start: {input: {document: plan, revision: 3}}
      - advance: 1 hour
      - expect:
          - {call: Index, count: 1}
          - {call: Index, at: 50s, body: {revision: 3}}
          - {runs: 3, status: succeeded}
