scenarios:
  - name: stops at the sentinel and leaves the rest
    script:
      - advance: 30 days
      - expect: {wait: Take, due: never}
      - put: {queue: print-jobs, elements: [a.pdf, b.pdf, STOP, c.pdf]}
      - expect:
          - {step: Print, items: [{element: a.pdf}, {element: b.pdf}]}
          - {queue: print-jobs, elements: [c.pdf]}
          - {status: succeeded}
