scenarios:
  - name: all regions share one pause
    script:
      - advance: 1 week
      - expect:
          - {step: Testers, at: 10 minutes}
          - {step: Everyone, at: [2 days 10 minutes], items: [eu, us, asia]}
