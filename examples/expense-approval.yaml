name: expense-approval
description: Ask a manager to approve an expense, remind them daily, and escalate after three days.
# Input: {"who": "Ada", "amount": 420}. The server needs BIDE_SECRET_SMTP_URL.
variables:
  sender: expenses@example.com
  manager: manager@example.com
  director: director@example.com
nodes:
  # notify fires at once and at each reminder, with the link to a page that takes the decision.
  - name: Manager
    type: approval
    with:
      message: &question "{{ who }} asks for {{ amount }} EUR."
      fields: &fields [{name: note, label: Note, type: textarea}]
      remindEvery: 1 day
      timeout: 3 days
    next: {notify: Ask the manager, approve: Pay, reject: Decline, timed_out: Director}

  - name: Ask the manager
    type: email
    with:
      server: "{{ secrets.SMTP_URL }}"
      from: "{{ variables.sender }}"
      to: "{{ variables.manager }}"
      subject: "{{ reminder > 0 ? 'Reminder: ' : '' }}{{ who }}'s expense"
      text: "Please decide: {{ resumeUrl }}"

  # timed_out is not wired here, so a week of silence fails the run for all to see.
  - name: Director
    type: approval
    with: {message: *question, fields: *fields, timeout: 1 week}
    next: {notify: Ask the director, approve: Pay, reject: Decline}

  - name: Ask the director
    type: email
    with:
      server: "{{ secrets.SMTP_URL }}"
      from: "{{ variables.sender }}"
      to: "{{ variables.director }}"
      subject: "Escalated: {{ who }}'s expense"
      text: "The manager has not answered. Please decide: {{ resumeUrl }}"

  - {name: Pay, type: log, with: {message: "Approved by {{ by }}."}}
  - {name: Decline, type: log, with: {message: "Declined by {{ by }}."}}
