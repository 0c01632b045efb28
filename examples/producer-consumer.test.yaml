scenarios:
  - name: the consumer sets the pace, and gets everything in order
    script:
      - expect: {wait: Put}
      - advance: 1 minute
      - expect:
          - step: Resize
            items: [{element: a.jpg}, {element: b.jpg}, {element: c.jpg}, {element: d.jpg}, {element: e.jpg}]
          - {step: Consume, by: closed, at: 10s}
          - {status: succeeded}
