name: child-workflow
description: Run payment-reminder as a step, and ship the order only if it gets paid.
# Input: {"order": 7}
nodes:
  - {name: Order, type: log, with: {message: "Order {{ order }} has come in."}, next: Collect}

  # The child is a run of its own and may wait for days. Its output is the item
  # that goes on, and cancelling this run cancels it too.
  - name: Collect
    type: call
    with:
      workflow: payment-reminder
      input: {order: "{{ order }}"}
    next: Paid?

  - name: Paid?
    type: if
    with: {condition: "!timed_out"}
    next: {then: Ship}

  - {name: Ship, type: log, with: {message: "Shipping order {{ $('Order').order }}."}}
