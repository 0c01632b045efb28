name: business-deadline
description: Escalate a ticket that has had no reply in eight working hours.
# Input: {"ticket": 55}
timezone: Europe/London
nodes:
  - name: Watch
    type: parallel
    with: {mode: first}
    next: {body: [Reply, Working hours], done: Late?}

  - name: Reply
    type: wait
    with: {mode: event, eventKey: "replied:{{ ticket }}"}

  # With businessTime, only the time for which the window is open counts.
  - name: Working hours
    type: wait
    with:
      duration: 8 hours
      businessTime: true
      window: {days: [mon-fri], from: "09:00", to: "17:00"}
    next: Mark

  - {name: Mark, type: set, with: {values: {late: true}}}
  - {name: Late?, type: if, with: {condition: item.late}, next: {then: Escalate}}
  - {name: Escalate, type: log, with: {message: "Ticket {{ ticket }} is overdue."}}
