name: payment-reminder
description: Thank a customer who pays within two days, and remind one who does not.
# Try it:  bide start payment-reminder
#          bide signal paid:1042
variables: {grace: 2 days}
nodes:
  - name: Order
    type: set
    with:
      values: {order: "{{ item.order ?? 1042 }}"}
    next: Payment

  # A payment that comes in before the run gets here still counts.
  - name: Payment
    type: wait
    with:
      mode: event
      eventKey: "paid:{{ order }}"
      timeout: "{{ variables.grace }}"
    next: {done: Thank, timed_out: Remind}

  # The item is now the signal's payload. $('Order') looks back along the path.
  - name: Thank
    type: log
    with: {message: "Order {{ $('Order').order }} is paid. Thank you!"}

  - name: Remind
    type: log
    with: {message: "Order {{ order }} is still unpaid."}
