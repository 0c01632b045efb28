scenarios:
  - name: each job starts the 30 seconds again
    script:
      - advance: 20s
      - put: {queue: thumbnails, elements: [a, b]}
      - expect: {wait: Take, due: 50s}
      - advance: 1 minute
      - expect: {step: Leave, at: 50s, message: Idle after 2 jobs.}
