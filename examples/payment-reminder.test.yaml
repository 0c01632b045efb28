input: {order: 7}
scenarios:
  - name: a customer who pays is thanked
    script:
      - expect: {wait: Payment, key: "paid:7", due: 2 days}
      - advance: 1 day
      - signal: {eventKey: "paid:7", payload: {amount: 49}}
      - expect:
          - {step: Thank, at: 1 day, message: Order 7 is paid. Thank you!}
          - {step: Remind, count: 0}
          - {status: succeeded, output: {amount: 49}}

  - name: someone else's payment does not stop the reminder
    script:
      - signal: {eventKey: "paid:8"}
      - advance: 1 week
      - expect:
          - {step: Remind, at: 2 days}
          - {step: Thank, count: 0}
