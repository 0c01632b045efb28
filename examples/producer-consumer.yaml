name: producer-consumer
description: A fast producer and a slow consumer, joined by a queue that holds two elements.
variables:
  photos: [a.jpg, b.jpg, c.jpg, d.jpg, e.jpg]
nodes:
  # Without a queueId, each run gets a queue of its own.
  - name: Queue
    type: queue.create
    with: {capacity: 2}
    next: [Produce, Consume]

  - name: Produce
    type: loop
    with: {items: "{{ variables.photos }}"}
    next: {body: Put, done: Close}

  # While the queue is full, the producer waits here.
  - name: Put
    type: queue.enqueue
    with: {queueId: "{{ $('Queue').queueId }}"}

  - name: Close
    type: queue.close
    with: {queueId: "{{ $('Queue').queueId }}"}

  - name: Consume
    type: queue.wait
    with: {queueId: "{{ $('Queue').queueId }}"}
    next: {done: Resize, closed: Tidy up}

  - name: Resize
    type: log
    with: {message: "Resizing {{ element }}"}
    delayAfter: 2s
    next: Consume

  - name: Tidy up
    type: queue.delete
    with: {queueId: "{{ $('Queue').queueId }}"}
