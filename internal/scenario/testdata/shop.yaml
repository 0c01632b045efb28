name: shop
timezone: Europe/Berlin
nodes:
  - name: Route
    type: choose
    with:
      options:
        - {name: fetch, when: item.to === 'fetch'}
        - {name: ask, when: item.to === 'ask'}
        - {name: take, when: item.to === 'take'}
        - {name: spin, when: item.to === 'spin'}
    next: {fetch: Fetch, ask: Boss, take: Queue, spin: Spin, default: Payment}

  - name: Payment
    type: wait
    with: {mode: event, eventKey: paid, timeout: 2 days}
    next: {done: Thank, timed_out: Remind}
  - {name: Thank, type: log, with: {message: Thanks}}
  - {name: Remind, type: log, with: {message: Please pay}}

  - name: Fetch
    type: http
    with:
      url: https://api.example.com/orders
      query: {page: 2}
      headers: {Authorization: "Bearer {{ secrets.KEY }}"}
      form: {id: 7}

  - name: Boss
    type: approval
    with: {message: Well?, fields: [{name: limit, type: number, required: true}]}
    next: {notify: Tell, approve: Thank, reject: Remind}
  - name: Tell
    type: email
    onError: continueRegularOutput
    with: {server: "smtp://mail.example.com", from: a@example.com, to: b@example.com, subject: Decide, text: "{{ resumeUrl }}"}

  - {name: Queue, type: queue.create, with: {queueId: jobs, capacity: 2}, next: Take}
  - {name: Take, type: queue.wait, with: {queueId: jobs}, next: {closed: Remind}}

  - {name: Spin, type: loop, with: {count: 10100, collect: false}, next: {body: Round}}
  - {name: Round, type: log}
