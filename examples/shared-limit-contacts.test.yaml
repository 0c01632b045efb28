load: [shared-limit-deals.yaml]
replies:
  shared-limit-deals/Save: {status: 201}
scenarios:
  - name: two workflows take turns in one line
    replies:
      Save: {status: 200}
    script:
      - start: {workflow: shared-limit-deals, input: {title: Big deal}}
      - advance: 1 minute
      - expect:
          - {call: Save, at: [0s, 1s, 2s]}
          - {call: shared-limit-deals/Save, at: [3s]}

  - name: one 429 holds the line for both
    replies:
      Save:
        - {status: 429, headers: {Retry-After: 30}}
        - {status: 200, times: 3}
    script:
      - start: {workflow: shared-limit-deals, input: {title: Big deal}}
      - advance: 1 minute
      - expect:
          - {call: Save, at: [0s, 30s, 31s, 32s]}
          - {call: shared-limit-deals/Save, at: [33s]}
          - {status: succeeded}
