name: hello
description: Say hello, wait three seconds, and say goodbye.
nodes:
  # A run that is started by hand begins at the first node.
  - name: Greet
    type: log
    with: {message: "Hello, {{ item.name ?? 'world' }}"}
    next: Pause

  # Three months would cost no more than three seconds: a wait is a row on disk.
  - name: Pause
    type: wait
    with: {duration: 3 seconds}
    next: Leave

  - name: Leave
    type: set
    with:
      values: {message: Goodbye}
