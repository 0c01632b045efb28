replies:
  Deploy: {status: 201}
input: {env: staging, version: v1}
scenarios:
  - name: deployments to one environment queue up
    script:
      - start: {input: {env: staging, version: v2}}
      - start: {input: {env: staging, version: v3}}
      - start: {input: {env: production, version: v1}}
      - expect: {wait: One at a time, run: 3, place: 2}
      - advance: 1 hour
      - expect:
          - {call: Deploy, url: {$contains: staging}, at: [0s, 10m]}
          - {call: Deploy, url: {$contains: production}, at: [0s]}
          - {run: 3, error: {node: Busy}}

  - name: cancelling the holder frees the lock
    script:
      - start: {input: {env: staging, version: v2}}
      - advance: 1 minute
      - cancel: {run: 1}
      - expect: {call: Deploy, body: {version: v2}, at: 1 minute}
