name: silence-alarm
description: Raise an alarm when a job has not checked in for 25 hours.
# The server needs BIDE_SECRET_HEARTBEAT_TOKEN.
variables: {pager: "https://pager.example.com"}
nodes:
  - name: Heartbeat
    type: webhook
    with:
      path: heartbeats/{job}
      auth: {bearer: HEARTBEAT_TOKEN}
    next: Silence

  # Every heartbeat replaces the last, so only one that has no successor gets through.
  - name: Silence
    type: buffer
    with: {key: "{{ params.job }}", quiet: 25 hours, keep: last}
    next: Alarm

  - name: Alarm
    type: http
    with:
      url: "{{ variables.pager }}/alerts"
      body: {text: "{{ $('Heartbeat').params.job }} has gone quiet."}
