load: [payment-reminder.yaml]
input: {order: 7}
scenarios:
  - name: ships once the child has seen the payment
    script:
      - expect: {wait: payment-reminder/Payment, key: "paid:7"}
      - advance: 1 day
      - signal: {eventKey: "paid:7"}
      - expect: {step: Ship, at: 1 day, message: Shipping order 7.}

  - name: an unpaid order stays
    script:
      - advance: 2 days
      - expect:
          - {step: Ship, count: 0}
          - {status: succeeded}

  - name: cancelling the parent cancels the child
    script:
      - cancel: {run: 1}
      - expect: {workflow: payment-reminder, status: cancelled}
