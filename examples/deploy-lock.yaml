name: deploy-lock
description: Allow one deployment at a time to each environment.
# Input: {"env": "staging", "version": "1.4.0"}
variables: {platform: "https://deploy.example.com"}
nodes:
  # The lock is held until its body has ended, through waits, failures and restarts.
  - name: One at a time
    type: lock
    with: {key: "deploy:{{ env }}", timeout: 15 minutes}
    next: {body: Deploy, timed_out: Busy}

  - name: Deploy
    type: http
    with:
      url: "{{ variables.platform }}/{{ env }}/releases"
      body: {version: "{{ version }}"}
    next: Soak

  - {name: Soak, type: wait, with: {duration: 10 minutes}}
  - {name: Busy, type: fail, with: {message: "{{ env }} was busy for 15 minutes."}}
