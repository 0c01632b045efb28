name: hello
description: Greet someone, and wait a little while for a reply.
nodes:
  # A run begins at the first node. {{ }} holds JavaScript.
  - name: Greet
    type: log
    with: {message: "Hello, {{ item.name ?? 'world' }}"}
    next: Reply

  # The wait is kept on disk, so "90 days" would cost no more.
  # On a server, end it early with: bide signal reply --payload '{"text": "Hi"}'
  - name: Reply
    type: wait
    with: {mode: event, eventKey: reply, timeout: 10 seconds}
    next: {done: Thank, timed_out: Give up}

  - name: Thank
    type: set
    with: {values: {replied: true}, replace: true}

  - name: Give up
    type: set
    with: {values: {replied: false}, replace: true}
