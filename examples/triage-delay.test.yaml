secrets: {LLM_KEY: test-key}
replies:
  Assign: {status: 201}
scenarios:
  - name: an urgent ticket goes out at once
    input: {text: The shop is down}
    replies:
      Triage: {class: urgent}
    script:
      - expect: {call: Assign, at: 0s, body: {text: The shop is down, priority: urgent}}

  - name: a routine one waits an hour
    input: {text: A typo on the home page}
    replies:
      Triage: {class: routine, confidence: 0.8}
    script:
      - advance: 2 hours
      - expect:
          - {step: Triage, item: {confidence: 0.8}}
          - {call: Assign, at: [1 hour]}
