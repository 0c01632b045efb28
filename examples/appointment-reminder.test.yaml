load: [appointment-moved.yaml]
input: {id: 81, at: "2027-01-15T14:30"}
scenarios:
  - name: reminds a day ahead, in the practice's time zone
    script:
      - advance: 2027-02-01
      - expect: {step: Remind, at: ["2027-01-14T19:30:00Z"]}

  - name: the reminder moves with the appointment
    script:
      - start: {workflow: appointment-moved, input: {id: 81, at: "2027-01-20T09:00"}}
      - expect: {wait: Day before, due: 2027-01-19 09:00}
      - advance: 2027-02-01
      - expect: {step: Remind, at: [2027-01-19 09:00]}

  - name: a cancelled appointment gets none
    script:
      - signal: {eventKey: "appointment:81", action: cancel}
      - advance: 2027-02-01
      - expect:
          - {step: Cancelled}
          - {step: Remind, count: 0}
