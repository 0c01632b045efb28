name: attempt-retry
description: Repeat two calls together when either fails, with a longer pause each time.
variables: {api: "https://api.example.com"}
cache: {failures: 0}
nodes:
  # retryOnFail repeats one node. An attempt and a wire back repeat all of its body.
  - name: Try
    type: attempt
    next: {body: Sign in, catch: Count}

  - name: Sign in
    type: http
    with: {method: POST, url: "{{ variables.api }}/sessions"}
    next: Download

  - name: Download
    type: http
    with: {url: "{{ variables.api }}/sessions/{{ body.id }}/statement"}

  - name: Count
    type: set
    with: {into: cache, values: {failures: "{{ cache.failures + 1 }}"}}
    next: Again?

  - name: Again?
    type: if
    with: {condition: cache.failures < 3}
    next: {then: Pause, else: Give up}

  - {name: Pause, type: wait, with: {duration: "{{ cache.failures * 5 }}"}, next: Try}
  - {name: Give up, type: fail, with: {message: "Three tries failed: {{ error.message }}"}}
