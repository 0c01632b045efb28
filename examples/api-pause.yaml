name: api-pause
description: Leave a pause between calls to an API.
variables: {api: "https://api.example.com"}
nodes:
  - name: Profile
    type: http
    with: {url: "{{ variables.api }}/profile"}
    next: Pause

  # A timer hands its item on unchanged.
  - name: Pause
    type: wait
    with: {amount: 1, unit: seconds}
    next: Orders

  - name: Orders
    type: http
    with: {url: "{{ variables.api }}/customers/{{ body.id }}/orders"}
    next: Invoices

  # Any node can pause by itself, with delayBefore or delayAfter.
  - name: Invoices
    type: http
    delayBefore: 500ms
    with: {url: "{{ variables.api }}/customers/{{ $('Profile').body.id }}/invoices"}
