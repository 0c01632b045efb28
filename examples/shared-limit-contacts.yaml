name: shared-limit-contacts
description: Sync contacts to an API whose rate limit is shared with shared-limit-deals.
variables:
  crm: https://crm.example.com
  contacts: [ada, grace, edsger]
nodes:
  - name: Each contact
    type: split
    with: {items: "{{ variables.contacts }}"}
    next: Turn

  # Every workflow that names this limiter stands in the same line.
  - name: Turn
    type: pace
    with: {limiter: crm, interval: 1s}
    next: Save

  # With pacedBy, a 429's Retry-After holds that line for everyone, and the call is repeated.
  - name: Save
    type: http
    with:
      method: PUT
      url: "{{ variables.crm }}/contacts/{{ item }}"
      pacedBy: Turn
