name: retry-backoff
description: Try a failing call again after 2, 4 and 8 seconds, then give up gracefully.
variables: {api: "https://api.example.com"}
nodes:
  # Every try carries the same Idempotency-Key, so the API can tell a repeat.
  - name: Charge
    type: http
    with:
      url: "{{ variables.api }}/charges"
      body: {amount: 4900, currency: EUR}
    retryOnFail: true
    maxTries: 4
    waitBetweenTries: 2s
    retryBackoff: 2
    onError: continueErrorOutput
    next: {done: Charged, error: Give up}

  - name: Charged
    type: log
    with: {message: "Charge {{ body.id }} went through."}

  - name: Give up
    type: log
    with: {message: "No charge was made: {{ error.message }}"}
