name: polling
description: Start an export and ask for its state, less and less often, until it is ready.
variables: {api: "https://api.example.com"}
nodes:
  - name: Export
    type: http
    with: {method: POST, url: "{{ variables.api }}/exports"}
    next: Poll

  # With neither items nor count, a loop goes round until stopWhen holds for a round's result.
  - name: Poll
    type: loop
    with:
      interval: 10s
      backoff: 2
      maxInterval: 1 minute
      stopWhen: body.state === 'ready'
      timeout: 15 minutes
    next: {body: Check, done: Ready, timed_out: Stuck}

  - name: Check
    type: http
    with: {url: "{{ variables.api }}/exports/{{ $('Export').body.id }}"}

  - name: Ready
    type: log
    with: {message: "Download it from {{ body.file }}"}

  - name: Stuck
    type: fail
    with: {message: "Export {{ body.id }} was not ready in 15 minutes."}
