name: stop-sentinel
description: Work through a queue until a special element says to stop.
nodes:
  - name: Queue
    type: queue.create
    with: {queueId: print-jobs}
    next: Work

  - name: Work
    type: loop
    next: {body: Take}

  # Without timeoutMs this waits for as long as it takes, at no cost.
  - name: Take
    type: queue.wait
    with: {queueId: print-jobs}
    next: Stop?

  - name: Stop?
    type: if
    with: {condition: element === 'STOP'}
    next: {then: Stop, else: Print}

  - {name: Print, type: log, with: {message: "Printing {{ element }}"}}
  - {name: Stop, type: break}
