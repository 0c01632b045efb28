name: weekday-schedule
description: Start a run at half past eight on every weekday, London time.
timezone: Europe/London
nodes:
  # Ticks that pass while the server is down are dropped. By default, one run makes up for them.
  - name: Morning
    type: schedule
    with: {cron: 30 8 * * 1-5, missed: skip}
    next: Agenda

  - name: Agenda
    type: log
    with: {message: "Stand-up for {{ DateTime.fromISO(scheduledAt).toISODate() }}"}
