name: triage-delay
description: Let a language model decide whether a ticket can wait an hour.
# Input: {"text": "..."}. The server needs BIDE_SECRET_LLM_KEY.
variables:
  llm: https://llm.example.com/v1
  helpdesk: https://helpdesk.example.com
nodes:
  - name: Triage
    type: ai.classify
    with:
      input: "{{ text }}"
      classes: [urgent, routine]
      model: small-model
      baseUrl: "{{ variables.llm }}"
      apiKey: "{{ secrets.LLM_KEY }}"
    next: Hold

  # "class" is a reserved word in JavaScript, so it needs "item." in front.
  - name: Hold
    type: wait
    with:
      amount: "{{ item.class === 'urgent' ? 0 : 60 }}"
      unit: minutes
    next: Assign

  - name: Assign
    type: http
    with:
      url: "{{ variables.helpdesk }}/tickets"
      body: {text: "{{ input }}", priority: "{{ item.class }}"}
