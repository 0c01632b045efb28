name: idle-worker
description: A worker that leaves once its queue has been empty for 30 seconds.
cache: {handled: 0}
nodes:
  - name: Queue
    type: queue.create
    with: {queueId: thumbnails}
    next: Take

  - name: Take
    type: queue.wait
    with: {queueId: thumbnails, timeoutMs: 30s}
    next: {done: Count, timed_out: Leave}

  # A wire may lead back. The cache keeps a count from round to round.
  - name: Count
    type: set
    with:
      into: cache
      values: {handled: "{{ cache.handled + 1 }}"}
    next: Take

  - name: Leave
    type: log
    with: {message: "Idle after {{ cache.handled }} jobs."}
