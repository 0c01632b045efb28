clock: 2027-01-04T09:20:00Z
scenarios:
  - name: each priority has its own delay
    script:
      - start: {input: {priority: low}}
      - start: {input: {priority: normal}}
      - start: {input: {priority: high}}
      - advance: 1 hour
      - expect:
          - {step: Handle, run: 1, at: 2027-01-04 10:00}
          - {step: Handle, run: 2, at: 5 minutes}
          - {step: Handle, run: 3, at: 0s}
