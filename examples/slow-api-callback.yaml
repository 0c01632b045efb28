name: slow-api-callback
description: Hand a slow API a URL to call back, and wait up to six hours for it.
variables: {api: "https://transcribe.example.com"}
nodes:
  # The wait is stored before notify hands out its link, so no callback is too early.
  - name: Callback
    type: wait
    with: {mode: event, timeout: 6 hours}
    next: {notify: Submit, done: Transcript, timed_out: No word}

  - name: Submit
    type: http
    with:
      url: "{{ variables.api }}/jobs"
      body: {audio: interview.mp3, callback: "{{ resumeUrl }}"}

  # What the API posted is now the item.
  - {name: Transcript, type: log, with: {message: "Got {{ words }} words."}}
  - {name: No word, type: fail, with: {message: The API never called back.}}
