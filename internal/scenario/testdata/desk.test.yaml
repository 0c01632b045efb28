scenarios:
  - name: a request is held while the script goes on
    script:
      - webhook: {path: "/hooks/desk/a b?x=1", query: {y: [2, 3]}, body: {n: 1}}
      - expect: {answer: {$absent: true}}
      - signal: {eventKey: clerk}
      - expect: {answer: {params: {id: a b}, query: {x: "1", y: ["2", "3"]}, body: {n: 1}}}

  - name: an answer after the clock has moved is too late
    script:
      - webhook: {path: desk/1}
      - advance: 1 minute
      - signal: {eventKey: clerk}
      - expect:
          - {wait: Reply, kind: delay}
          - {answer: {$absent: true}}

  - name: a wrong path or method is refused
    script:
      - webhook: {path: nowhere, refused: true}
      - webhook: {path: desk/1, method: put, refused: true}
      - expect: {runs: 0}
