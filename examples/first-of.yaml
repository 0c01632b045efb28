name: first-of
description: Hold a seat until it is bought, it is released, or 15 minutes pass.
# Input: {"seat": "14C"}
nodes:
  # The first branch to end wins, and the other's wait is withdrawn.
  - name: Hold
    type: parallel
    with: {mode: first, timeout: 15 minutes}
    next: {body: [Purchase, Release], timed_out: Expired}

  - name: Purchase
    type: wait
    with: {mode: event, eventKey: "bought:{{ seat }}"}
    next: Sold

  - name: Release
    type: wait
    with: {mode: event, eventKey: "released:{{ seat }}"}
    next: Free

  - {name: Sold, type: set, with: {values: {state: sold}, replace: true}}
  - {name: Free, type: set, with: {values: {state: free}, replace: true}}
  - {name: Expired, type: set, with: {values: {state: expired}, replace: true}}
