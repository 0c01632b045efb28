name: appointment-moved
description: Move the reminder that appointment-reminder is waiting to send.
# Input: {"id": 81, "at": "2027-01-20T09:00"}
timezone: America/New_York
nodes:
  # The wait stays open; only its deadline changes.
  - name: Move
    type: signal
    with:
      eventKey: "appointment:{{ id }}"
      action: reschedule
      until: "{{ DateTime.fromISO(at).minus({days: 1}) }}"
