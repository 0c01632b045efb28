input: {who: Ada, amount: 420}
secrets: {SMTP_URL: "smtp://mail.example.com"}
replies:
  Ask the manager: sent
  Ask the director: sent
scenarios:
  - name: the manager approves after one reminder
    script:
      - advance: 30 hours
      - answer: {approval: Manager, choice: approve, by: Grace, fields: {note: Fine}}
      - advance: 1 week
      - expect:
          - {mail: Ask the manager, at: [0s, 1 day], to: [manager@example.com], text: {$contains: /resume/}}
          - {mail: Ask the manager, at: 1 day, subject: "Reminder: Ada's expense"}
          - {step: Pay, message: Approved by Grace.}
          - {output: {fields: {note: Fine}}}

  - name: after three days it is the director's decision
    script:
      - advance: 3 days
      - expect:
          - {mail: Ask the manager, count: 3}
          - {mail: Ask the director, at: 3 days}
      - answer: {approval: Manager, choice: approve, refused: true}
      - answer: {approval: Director, choice: reject, by: Edsger}
      - expect: {step: Decline, message: Declined by Edsger.}

  - name: if nobody answers, the run fails
    script:
      - advance: 10 days
      - expect: {error: {code: ErrTimeout, node: Director}}
