name: dead-letters
description: Deliver queued invoices, and set aside any that fails three times.
variables: {ledger: "https://ledger.example.com"}
nodes:
  # One run for each attempt. After the last, the element goes to the queue
  # invoices.dead, and stays there until someone redrives it.
  - name: Invoice
    type: queue.consume
    with:
      queueId: invoices
      concurrency: 4
      maxAttempts: 3
      retryDelay: 1 minute
      backoff: 5
    next: Book

  - name: Book
    type: http
    with:
      url: "{{ variables.ledger }}/entries"
      body: "{{ element }}"
