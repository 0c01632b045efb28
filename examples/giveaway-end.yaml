name: giveaway-end
description: End a running giveaway now, with or without a draw.
# Input: {"id": "spring"}, with "cancel": true for no draw.
nodes:
  - name: Draw?
    type: if
    with: {condition: "!item.cancel"}
    next: {then: End, else: Call off}

  # Event keys are shared by all workflows. With a ttl of 0, only open waits hear it.
  - name: End
    type: signal
    with: {eventKey: "giveaway:{{ id }}", ttl: 0}
    next: Found?

  - name: Call off
    type: signal
    with: {eventKey: "giveaway:{{ id }}", action: cancel, ttl: 0}
    next: Found?

  - name: Found?
    type: if
    with: {condition: woke > 0}
    next: {else: Not running}

  - {name: Not running, type: fail, with: {message: No such giveaway is running.}}
