secrets: {DEVICE_TOKEN: test-token}
replies:
  Chart: {status: 204}
scenarios:
  - name: a burst is spread out, and holds up no other device
    script:
      - webhook: {path: devices/pump/readings, body: {n: 1}, headers: &auth {Authorization: Bearer test-token}}
      - webhook: {path: devices/pump/readings, body: {n: 2}, headers: *auth}
      - webhook: {path: devices/pump/readings, body: {n: 3}, headers: *auth}
      - webhook: {path: devices/fan/readings, body: {n: 9}, headers: *auth}
      - advance: 1 minute
      - expect:
          - {call: Chart, url: {$contains: pump}, at: [0s, 2s, 4s]}
          - {call: Chart, url: {$contains: fan}, at: [0s]}

  - name: a reading that finds the line full goes straight through
    script:
      - start: &reading {input: {params: {device: pump}, body: {}}}
      - start: *reading
      - start: *reading
      - start: *reading
      - expect:
          - {step: Smooth, run: 4, at: 0s}
          - {wait: Smooth, count: 2}
