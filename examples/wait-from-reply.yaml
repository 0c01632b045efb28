name: wait-from-reply
description: Wait as long as a reply says, then fetch the result.
variables: {api: "https://api.example.com"}
nodes:
  - name: Render
    type: http
    with: {method: POST, url: "{{ variables.api }}/renders"}
    next: Estimate

  # A number is seconds; text such as "2 min" or "PT2M" works too.
  - name: Estimate
    type: wait
    with: {duration: "{{ body.readyIn }}"}
    next: Fetch

  - name: Fetch
    type: http
    with: {url: "{{ variables.api }}/renders/{{ body.id }}"}
