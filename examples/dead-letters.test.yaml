scenarios:
  - name: a failing invoice is set aside, and booked after a redrive
    replies:
      Book:
        - {when: {body: {id: 1}}, status: 500, times: 3}
        - {status: 201, times: 2}
    script:
      - put: {queue: invoices, elements: [{id: 1}, {id: 2}]}
      - advance: 1 hour
      - expect:
          - {call: Book, body: {id: 1}, at: [0s, 1m, 6m]}
          - {call: Book, body: {id: 2}, at: [0s]}
          - {runs: 3, status: failed}
          - {queue: invoices.dead, elements: [{id: 1}]}
      - redrive: {queue: invoices}
      - expect:
          - {runs: 2, status: succeeded}
          - {queue: invoices.dead, length: 0}
