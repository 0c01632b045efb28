name: drip-campaign
description: Send three mails over two weeks, only in office hours, until the reader unsubscribes.
# Input: {"email": "ada@example.com"}. The server needs BIDE_SECRET_SMTP_URL.
timezone: Europe/Berlin
variables:
  sender: hello@example.com
  mails:
    - {after: 0, subject: Welcome}
    - {after: 3 days, subject: Three things to try}
    - {after: 10 days, subject: "How is it going?"}
nodes:
  - {name: Reader, type: log, with: {message: "Signed up: {{ email }}"}, next: Campaign}

  # Whichever branch ends first withdraws the other.
  - name: Campaign
    type: parallel
    with: {mode: first}
    next: {body: [Mails, Unsubscribed]}

  - name: Unsubscribed
    type: wait
    with: {mode: event, eventKey: "unsubscribe:{{ email }}"}

  - name: Mails
    type: loop
    with: {items: "{{ variables.mails }}"}
    next: {body: Office hours}

  # A deadline that falls outside the window moves to its next opening.
  - name: Office hours
    type: wait
    with:
      duration: "{{ after }}"
      window:
        days: [mon, tue, wed, thu, fri]
        from: "09:00"
        to: "17:00"
        holidays: [2027-03-26, 2027-03-29]
    next: Send

  - name: Send
    type: email
    with:
      server: "{{ secrets.SMTP_URL }}"
      from: "{{ variables.sender }}"
      to: "{{ $('Reader').email }}"
      subject: "{{ subject }}"
      text: Thank you for trying us out.
