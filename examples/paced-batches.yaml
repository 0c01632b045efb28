name: paced-batches
description: Upload a list a few records at a time, with a rest between batches.
variables: {api: "https://api.example.com"}
nodes:
  - name: Contacts
    type: http
    with: {url: "{{ variables.api }}/contacts"}
    next: Batches

  - name: Batches
    type: loop
    with: {items: "{{ body }}", batchSize: 3, interval: 10s}
    next: {body: Upload, done: Report}

  # With batchSize, a round's item is an array.
  - name: Upload
    type: http
    with:
      url: "{{ variables.api }}/imports"
      body: {contacts: "{{ item }}"}

  - name: Report
    type: log
    with: {message: "Uploaded {{ results.length }} batches."}
