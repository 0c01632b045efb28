name: desk
nodes:
  - {name: Request, type: webhook, with: {path: "desk/{id}", auth: none, reply: answer}, next: Clerk}
  - {name: Clerk, type: wait, with: {mode: event, eventKey: clerk}, next: Reply}
  - {name: Reply, type: answer, delayAfter: 1h, with: {value: "{{ $('Request') }}"}}
