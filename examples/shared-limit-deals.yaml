name: shared-limit-deals
description: Create a deal in an API whose rate limit is shared with shared-limit-contacts.
variables: {crm: "https://crm.example.com"}
nodes:
  # The limiter's name is all that the two workflows have in common.
  - name: Turn
    type: pace
    with: {limiter: crm, interval: 1s}
    next: Save

  - name: Save
    type: http
    with:
      url: "{{ variables.crm }}/deals"
      body: "{{ item }}"
      pacedBy: Turn
