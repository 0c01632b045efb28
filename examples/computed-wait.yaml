name: computed-wait
description: Choose a delay by priority, and work one out in code.
nodes:
  - name: Priority
    type: choose
    with:
      options:
        - {name: high, when: item.priority === 'high'}
        - {name: normal, when: item.priority === 'normal'}
    next: {high: Handle, normal: Short pause, default: Next hour}

  - name: Short pause
    type: wait
    with: {duration: 5 minutes}
    next: Handle

  # Date follows the engine's clock, so scenarios can test this.
  - name: Next hour
    type: code
    with:
      source: |
        function main(job) {
          const at = new Date();
          at.setHours(at.getHours() + 1, 0, 0, 0);
          return {...job, at: at.toISOString()};
        }
    next: Long pause

  - name: Long pause
    type: wait
    with: {until: "{{ at }}"}
    next: Handle

  - {name: Handle, type: log, with: {message: The job's turn has come.}}
