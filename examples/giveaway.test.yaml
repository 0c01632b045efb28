load: [giveaway-end.yaml]
input: {id: spring}
replies:
  Draw: {body: {winner: Ada}}
scenarios:
  - name: runs its full day
    script:
      - advance: 2 days
      - expect: {step: Draw, at: 1 day}

  - name: another workflow ends it early
    script:
      - advance: 2 hours
      - start: {workflow: giveaway-end, input: {id: spring}}
      - advance: 2 days
      - expect:
          - {step: Draw, at: [2 hours]}
          - {workflow: giveaway-end, output: {woke: 1}}

  - name: another workflow calls it off
    script:
      - start: {workflow: giveaway-end, input: {id: spring, cancel: true}}
      - advance: 2 days
      - expect:
          - {step: Called off}
          - {step: Draw, count: 0}
