name: appointment-reminder
description: Send a reminder a day before an appointment, even if appointment-moved has moved it.
# Input: {"id": 81, "at": "2027-01-15T14:30"}
timezone: America/New_York
nodes:
  # A timer with a key: signals on that key can move its deadline or cancel it.
  - name: Day before
    type: wait
    with:
      mode: event
      eventKey: "appointment:{{ id }}"
      until: "{{ DateTime.fromISO(at).minus({days: 1}) }}"
    next: {timed_out: Remind, cancelled: Cancelled}

  - {name: Remind, type: log, with: {message: "Appointment {{ id }} is tomorrow."}}
  - {name: Cancelled, type: log, with: {message: "Appointment {{ id }} needs no reminder."}}
