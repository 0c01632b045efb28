name: giveaway
description: Draw a winner after a day, unless giveaway-end draws early or calls it off.
# Input: {"id": "spring"}
variables: {community: "https://community.example.com"}
nodes:
  - {name: Announce, type: log, with: {message: "Giveaway {{ id }} is open."}, next: Open}

  # Here the timeout is the usual way out, and a signal is the exception.
  - name: Open
    type: wait
    with: {mode: event, eventKey: "giveaway:{{ id }}", timeout: 1 day}
    next: {timed_out: Draw, done: Draw, cancelled: Called off}

  - name: Draw
    type: http
    with:
      method: POST
      url: "{{ variables.community }}/giveaways/{{ $('Announce').id }}/draw"
    next: Congratulate

  - {name: Congratulate, type: log, with: {message: "{{ body.winner }} has won."}}
  - {name: Called off, type: log, with: {message: "Giveaway {{ id }} was called off."}}
