name: debounce
description: Index a document once its edits have paused for 30 seconds.
# Input: {"document": "plan", "revision": 3}, one run for each edit.
variables: {search: "https://search.example.com"}
nodes:
  # Each edit sends the one before it out by "merged", which ends that run.
  # maxWait keeps a document that never rests from never being indexed.
  - name: Settle
    type: buffer
    with:
      key: "{{ item.document }}"
      quiet: 30s
      maxWait: 5 minutes
      keep: last
    next: Index

  - name: Index
    type: http
    with:
      url: "{{ variables.search }}/index"
      body: "{{ items[0] }}"
