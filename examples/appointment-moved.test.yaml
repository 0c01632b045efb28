load: [appointment-reminder.yaml]
scenarios:
  - name: moves only its own appointment, also to an earlier day
    script:
      - start: {workflow: appointment-reminder, input: {id: 1, at: "2027-01-15T10:00"}}
      - start: {workflow: appointment-reminder, input: {id: 2, at: "2027-01-15T11:00"}}
      - start: {input: {id: 2, at: "2027-01-08T11:00"}}
      - expect:
          - {wait: appointment-reminder/Day before, run: 1, due: 2027-01-14 10:00}
          - {wait: appointment-reminder/Day before, run: 2, due: 2027-01-07 11:00}
