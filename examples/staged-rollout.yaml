name: staged-rollout
description: Roll a release out in three stages, with a longer pause before each.
variables:
  regions: [eu, us, asia]
nodes:
  - {name: Staff, type: log, with: {message: Released to staff.}, next: Minutes}
  - {name: Minutes, type: wait, with: {amount: 10, unit: minutes}, next: Testers}
  - {name: Testers, type: log, with: {message: Released to testers.}, next: Regions}
  - {name: Regions, type: split, with: {items: "{{ variables.regions }}"}, next: Days}

  # Without executeOnce, the three regions would wait one after another: 2, 4 and 6 days.
  - name: Days
    type: wait
    executeOnce: true
    with: {amount: 2, unit: days}
    next: Everyone

  - {name: Everyone, type: log, with: {message: "Released in {{ item }}."}}
