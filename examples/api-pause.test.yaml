scenarios:
  - name: the calls keep their distance
    replies:
      Profile: {body: {id: 12}}
      Orders: {body: []}
      Invoices: {body: []}
    script:
      - advance: 1 minute
      - expect:
          - {call: Profile, at: 0s}
          - {call: Orders, at: 1s, url: "https://api.example.com/customers/12/orders"}
          - {call: Invoices, at: 1.5s, url: "https://api.example.com/customers/12/invoices"}
          - {status: succeeded}
