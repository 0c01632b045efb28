name: fallback
description: Give a service ten seconds, and use a second one if it fails or stalls.
variables:
  primary: https://rates.example.com
  backup: https://backup.example.com
nodes:
  # An attempt guards everything that grows from its body.
  - name: Try
    type: attempt
    with: {timeout: 10s}
    next: {body: Primary, done: Rate, catch: Backup, timed_out: Backup}

  - name: Primary
    type: http
    with: {url: "{{ variables.primary }}/EUR"}

  - name: Backup
    type: http
    with: {url: "{{ variables.backup }}/EUR"}
    next: Rate

  - name: Rate
    type: set
    with:
      values: {rate: "{{ body.rate }}"}
      replace: true
