secrets: {KEY: shared}
scenarios:
  - name: time is a duration or a local time, and a run outlives retention
    script:
      - expect: {wait: Payment, kind: wait, key: paid, due: 2027-01-06 10:00}
      - advance: 2027-01-05 10:00
      - signal: {eventKey: paid, action: reschedule, until: 3 days}
      - advance: 400 days
      - expect:
          - {step: Payment, by: timed_out, at: ["2027-01-07T09:00:00Z"]}
          - {wait: Payment, count: 0}
          - {status: Succeeded}

  - name: a signal for one wakes the oldest
    script:
      - start: {}
      - start:
      - signal: {eventKey: paid, deliver: one, payload: {n: 1}, ttl: 1h, dedupeKey: a}
      - signal: {eventKey: paid, deliver: one, payload: {n: 2}, dedupeKey: a}
      - expect:
          - {output: {n: 1}}
          - {run: 2, status: waiting}
      - cancel: {run: 2}
      - cancel: {run: 1, refused: true}
      - expect: {runs: 1, status: cancelled}

  - name: a request is matched part by part, and a failed run is retried
    input: {to: fetch}
    secrets: {KEY: own}
    replies:
      Fetch:
        - {when: {query: {page: 1}}, status: 404}
        - {status: 500}
        - {headers: {X-Total: 3}, body: plain}
    script:
      - expect:
          - {call: Fetch, method: post, query: {page: 2}, headers: {AUTHORIZATION: Bearer own}, body: {id: "7"}}
          - {error: {code: ErrHTTP, statusCode: 500, node: Fetch}}
      - retry:
      - expect: {error: null, output: {headers: {x-total: "3"}, body: plain}}

  - name: an answer goes through the form
    input: {to: ask}
    replies: {Tell: sent}
    script:
      - expect: {mail: Tell, to: b@example.com, text: {$contains: /resume/}}
      - answer: {approval: Boss, choice: approve, refused: "limit: this field is required"}
      - answer: {approval: Boss, choice: approve, fields: {limit: 5}, by: Ada, run: 1}
      - answer: {approval: Boss, choice: reject, fields: {limit: 5}, refused: no open link}
      - expect: {step: Boss, by: approve, item: {by: Ada, fields: {limit: 5}}}

  - name: a queue keeps its capacity, and can be closed
    input: {to: take}
    script:
      - put: {queue: jobs, elements: [1, 2, 3, 4], refused: true}
      - close: {queue: jobs}
      - expect:
          - {step: Take, by: closed}
          - {queue: jobs, elements: []}
          - {queue: jobs.dead, length: 0}
