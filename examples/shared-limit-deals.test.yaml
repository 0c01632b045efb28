scenarios:
  - name: runs keep the limit between them
    replies:
      Save: {status: 201}
    script:
      - start: {input: {title: First}}
      - start: {input: {title: Second}}
      - expect: {wait: Turn, run: 2, due: 1s}
      - advance: 1s
      - expect:
          - {call: Save, at: 0s, body: {title: First}}
          - {call: Save, at: 1s, body: {title: Second}}
