scenarios:
  - name: says goodbye after three seconds
    script:
      - expect:
          - {step: Greet, message: "Hello, world"}
          - {wait: Pause, due: 3s}
      - advance: 3s
      - expect: {status: succeeded, output: {message: Goodbye}}

  - name: greets by name
    input: {name: Ada}
    script:
      - expect: {step: Greet, message: "Hello, Ada"}
