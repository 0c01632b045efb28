input: {seat: 14C}
scenarios:
  - name: a purchase wins, and the other wait is gone
    script:
      - signal: {eventKey: "bought:14C"}
      - expect:
          - {output: {state: sold}}
          - {wait: Release, count: 0}

  - name: a release wins
    script:
      - signal: {eventKey: "released:14C"}
      - signal: {eventKey: "bought:14C"}
      - expect: {output: {state: free}}

  - name: nobody comes
    script:
      - advance: 15 minutes
      - expect: {output: {state: expired}}
