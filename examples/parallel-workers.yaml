name: parallel-workers
description: Three workers share a list of pages; whoever is free takes the next.
variables:
  site: https://www.example.com
  pages: [home, about, prices, blog, jobs, contact, legal]
nodes:
  - name: Queue
    type: queue.create
    with: {elements: "{{ variables.pages }}"}
    next: Close

  # A closed queue still hands out what it has, and then sends the workers home.
  - name: Close
    type: queue.close
    with: {queueId: "{{ queueId }}"}
    next: Workers

  - name: Workers
    type: loop
    with: {count: 3, concurrency: 3}
    next: {body: Take, done: Tidy up}

  - name: Take
    type: queue.wait
    with: {queueId: "{{ $('Queue').queueId }}"}
    next: {done: Fetch, closed: Go home}

  - name: Fetch
    type: http
    with: {url: "{{ variables.site }}/{{ element }}"}
    delayAfter: 1s
    next: Take

  - name: Go home
    type: log
    with: {message: "Worker {{ $loop.index }} is done."}

  - name: Tidy up
    type: queue.delete
    with: {queueId: "{{ $('Queue').queueId }}"}
