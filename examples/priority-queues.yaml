name: priority-queues
description: Serve an express queue before a standard one.
nodes:
  - {name: Express queue, type: queue.create, with: {queueId: express}, next: Standard queue}
  - {name: Standard queue, type: queue.create, with: {queueId: standard}, next: Express}

  # dequeue does not wait: on an empty queue it fails at once, with ErrEmpty.
  - name: Express
    type: queue.dequeue
    with: {queueId: express}
    onError: continueErrorOutput
    next: {done: Pack, error: Standard}

  # The timeout is the longest that an express parcel waits for an idle packer.
  - name: Standard
    type: queue.wait
    with: {queueId: standard, timeoutMs: 1 minute}
    next: {done: Pack, timed_out: Express}

  - name: Pack
    type: log
    with: {message: "Packing {{ element }}"}
    delayAfter: 10s
    next: Express
