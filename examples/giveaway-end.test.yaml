scenarios:
  - name: says so if there is nothing to end
    input: {id: autumn}
    script:
      - expect: {error: {message: No such giveaway is running.}}
