name: circuit-breaker
description: After three failures in a row, leave a service alone for five minutes.
variables: {sms: "https://sms.example.com"}
cache: {failures: 0}
nodes:
  - {name: Queue, type: queue.create, with: {queueId: texts}, next: Take}
  - {name: Take, type: queue.wait, with: {queueId: texts}, next: Send}

  - name: Send
    type: http
    with:
      url: "{{ variables.sms }}/messages"
      body: {text: "{{ $('Take').element }}"}
    onError: continueErrorOutput
    next: {done: Reset, error: Count}

  - name: Reset
    type: set
    with: {into: cache, values: {failures: 0}}
    next: Take

  - name: Count
    type: set
    with: {into: cache, values: {failures: "{{ cache.failures + 1 }}"}}
    next: Tripped?

  - name: Tripped?
    type: if
    with: {condition: cache.failures >= 3}
    next: {then: Open, else: Send}

  # Afterwards one call probes the service. If it fails, the circuit opens again.
  - {name: Open, type: wait, with: {duration: 5 minutes}, next: Send}
