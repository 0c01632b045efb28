name: device-telemetry
description: Smooth each device's bursts of readings into one every two seconds.
variables: {dashboard: "https://dashboard.example.com"}
nodes:
  - name: Reading
    type: webhook
    with:
      path: devices/{device}/readings
      auth: {bearer: DEVICE_TOKEN}
    next: Smooth

  # Each key has a line of its own, shared by all runs. A reading that finds
  # its line full skips it; overflow: divert or dropOldest would shed load.
  - name: Smooth
    type: pace
    with:
      key: "{{ params.device }}"
      interval: 2s
      maxSize: 3
      overflow: bypass
    next: Chart

  - name: Chart
    type: http
    with:
      url: "{{ variables.dashboard }}/series/{{ params.device }}"
      body: "{{ body }}"
