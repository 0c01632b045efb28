replies:
  Submit: {status: 202}
scenarios:
  - name: the callback carries the result, once
    script:
      - expect: {call: Submit, body: {callback: {$contains: /resume/}}}
      - advance: 40 minutes
      - post: {link: Callback, body: {words: 5200}}
      - post: {link: Callback, body: {words: 1}, refused: true}
      - expect: {status: succeeded, output: {words: 5200}}

  - name: no callback fails the run
    script:
      - advance: 6 hours
      - expect: {error: {node: No word}}
