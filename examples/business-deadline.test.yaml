clock: 2027-01-08 15:00 # a Friday
input: {ticket: 55}
scenarios:
  - name: the weekend does not count
    script:
      - advance: 1 week
      - expect: {step: Escalate, at: [2027-01-11 15:00]}

  - name: a reply on Monday morning is in time
    script:
      - advance: 2027-01-11 10:00
      - signal: {eventKey: "replied:55"}
      - advance: 1 week
      - expect:
          - {step: Escalate, count: 0}
          - {status: succeeded}
