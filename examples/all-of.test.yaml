input: {order: 7}
scenarios:
  - name: ships when the later of the two comes
    script:
      - signal: {eventKey: "packed:7", payload: {parcel: P1}}
      - advance: 2 days
      - signal: {eventKey: "paid:7"}
      - expect: {step: Ship, at: 2 days, message: Shipping parcel P1.}

  - name: after a week it says what is missing
    script:
      - signal: {eventKey: "paid:7"}
      - advance: 1 week
      - expect: {step: Chase, message: Order 7 is not packed.}
