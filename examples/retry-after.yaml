name: retry-after
description: Come back when a 429's Retry-After header says so.
variables: {api: "https://api.example.com"}
nodes:
  - name: Tries
    type: loop
    with: {count: 5, stopWhen: statusCode !== 429}
    next: {body: Search}

  # allowStatus makes the 429 a reply to look at instead of an error.
  - name: Search
    type: http
    with:
      url: "{{ variables.api }}/search"
      allowStatus: [429]
    next: Limited?

  - name: Limited?
    type: if
    with: {condition: statusCode === 429}
    next: {then: Deadline}

  # The header holds either seconds or a date.
  - name: Deadline
    type: set
    with:
      values: {after: "{{ headers['retry-after'] ?? '60' }}"}
    next: Back off

  - name: Back off
    type: wait
    with:
      until: "{{ isNaN(after) ? after : $now.plus({seconds: Number(after)}) }}"
