secrets: {HEARTBEAT_TOKEN: test-token}
replies:
  Alarm: {status: 202}
scenarios:
  - name: one alarm, 25 hours after the last heartbeat
    script:
      - webhook: &beat {path: heartbeats/backup, headers: {Authorization: Bearer test-token}}
      - advance: 1 day
      - webhook: *beat
      - advance: 1 day
      - expect: {call: Alarm, count: 0}
      - advance: 1 week
      - expect: {call: Alarm, at: [49 hours], body: {text: backup has gone quiet.}}
