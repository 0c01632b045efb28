scenarios:
  - name: rests at the weekend and follows the clock change
    clock: 2027-03-25 12:00
    script:
      - advance: 2027-03-29 12:00
      - expect:
          - {runs: 2}
          - {step: Agenda, at: ["2027-03-26T08:30:00Z", "2027-03-29T07:30:00Z"]}
          - {step: Agenda, run: 2, message: Stand-up for 2027-03-29}
