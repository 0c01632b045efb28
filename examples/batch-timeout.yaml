name: batch-timeout
description: Write queued events in batches of three, or sooner once one has waited five seconds.
variables: {warehouse: "https://warehouse.example.com"}
nodes:
  # One run for each batch. The elements keep their place until it succeeds.
  - name: Events
    type: queue.consume
    with: {queueId: page-views, batchSize: 3, maxWait: 5s}
    next: Write

  - name: Write
    type: http
    with:
      url: "{{ variables.warehouse }}/rows"
      body: {rows: "{{ element }}"}
