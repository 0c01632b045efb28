name: webhook-answer
description: Answer a web request with a shipping price, and carry on afterwards.
# The server needs BIDE_SECRET_SHOP_TOKEN; callers send it as a bearer token.
nodes:
  - name: Request
    type: webhook
    with:
      path: quotes
      auth: {bearer: SHOP_TOKEN}
      reply: answer
    next: Quote

  # The caller gets this value, and the run goes on without them.
  - name: Quote
    type: answer
    with:
      value: {price: "{{ 4 + Math.ceil(body.kilos) * 2 }}", validFor: 1 hour}
    next: Expire

  - name: Expire
    type: log
    delayBefore: 1 hour
    with: {message: "The quote of {{ answer.price }} EUR has expired."}
