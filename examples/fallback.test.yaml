replies:
  Backup: {body: {rate: 1.09}}
scenarios:
  - name: the backup is left alone while the primary works
    replies:
      Primary: {body: {rate: 1.08}}
    script:
      - expect:
          - {output: {rate: 1.08}}
          - {call: Backup, count: 0}

  - name: the backup stands in
    replies:
      Primary: {error: timeout}
    script:
      - expect:
          - {step: Try, by: catch, item: {error: {code: ErrTimeout}}}
          - {output: {rate: 1.09}}
