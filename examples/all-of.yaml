name: all-of
description: Ship an order once it is both paid and packed, in whichever order that happens.
# Input: {"order": 7}
nodes:
  - name: Both
    type: parallel
    with: {timeout: 1 week}
    next: {body: [Paid, Packed], done: Ship, timed_out: Chase}

  - {name: Paid, type: wait, with: {mode: event, eventKey: "paid:{{ order }}"}}
  - {name: Packed, type: wait, with: {mode: event, eventKey: "packed:{{ order }}"}}

  # results is in the order of the wires, with null for a branch that has not ended.
  - {name: Ship, type: log, with: {message: "Shipping parcel {{ results[1].parcel }}."}}
  - {name: Chase, type: log, with: {message: "Order {{ order }} is not {{ results[0] ? 'packed' : 'paid' }}."}}
