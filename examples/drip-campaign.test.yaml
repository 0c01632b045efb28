input: {email: ada@example.com}
secrets: {SMTP_URL: "smtp://mail.example.com"}
replies:
  Send: sent
scenarios:
  - name: skips the night, Easter and a clock change
    clock: 2027-03-22 22:30
    script:
      - advance: 30 days
      - expect:
          - {mail: Send, at: [2027-03-23 09:00, 2027-03-30 09:00, 2027-04-09 09:00]}
          - {mail: Send, subject: Welcome, to: [ada@example.com], count: 1}
          - {status: succeeded}

  - name: unsubscribing stops the rest
    script:
      - advance: 1 day
      - signal: {eventKey: "unsubscribe:ada@example.com"}
      - advance: 30 days
      - expect:
          - {mail: Send, count: 1}
          - {status: succeeded}
