package nodes

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"

	"github.com/bide/bide/internal/egress"
	"github.com/bide/bide/node"
)

// mailsAtOnce is low because mail servers allow one client few connections.
const mailsAtOnce = 8

type emailFields struct {
	Server  string   `json:"server" required:"true" format:"url" route:"true" doc:"smtp://user:password@host:587, or smtps:// for TLS from the start. Keep it in a secret."`
	From    string   `json:"from" required:"true" doc:"The sender, such as Shop <shop@example.com>."`
	To      []string `json:"to" required:"true" doc:"The recipients: a list, or addresses with commas between them."`
	Subject string   `json:"subject" doc:"The subject line. Line breaks become spaces."`
	Text    string   `json:"text" format:"multiline" doc:"The message as plain text."`
	HTML    string   `json:"html" format:"html" doc:"The message as HTML. Values joined into it are escaped."`
}

func emailNode(outside Outside) *node.Type {
	return node.Define(node.Def[emailFields]{
		Type: "email", Version: 1, Group: "Outside",
		Summary: "Sends a message through an SMTP server and passes the item on.",
		Details: "With both `text` and `html`, the reader's program picks one.\n\n" +
			"`smtp://` (port 587) switches to TLS whenever the server offers it, and `smtps://` (port 465) starts with it. " +
			"Without TLS, a password goes only to this machine's loopback address.\n\n" +
			"If the server cannot be reached or turns down any recipient, nobody gets the message and the node fails with `ErrFailed`; " +
			"after 30 seconds it fails with `ErrTimeout`. A message may be sent more than once, always with the same `Message-ID`.",
		Example: `server: "{{ secrets.SMTP }}"
from: Shop <shop@example.com>
to: "{{ customer.email }}"
subject: "Order {{ id }} is on its way"
text: "Hello {{ customer.name }}, your parcel left us today."`,
		Traits: node.Traits{Secrets: true},
		Check:  checkEmail,
		Run: func(_ *node.Context, f *emailFields) (node.Result, error) {
			wait := awaitCall(laneOf(f.Server, "smtp"))
			wait.For.Call.Width = mailsAtOnce
			return wait, nil
		},
		Call: outside.sendEmail,
		Resume: func(c *node.Context, _ *emailFields, _ node.Outcome) (node.Result, error) {
			return node.Out(node.Done, c.Item), nil
		},
	})
}

func checkEmail(f *emailFields, c *node.Checker) {
	checkServerURL(c, "server", f.Server, "smtp")
	if _, err := mailSender(f.From); err != nil && c.Literal("from") {
		c.Problem("from", "%v", err)
	}
	if _, err := mailAddresses(f.To...); err != nil && c.Literal("to") {
		c.Problem("to", "%v", err)
	}
}

func (o Outside) sendEmail(ctx context.Context, c *node.Context, f *emailFields) (node.Item, error) {
	m, err := f.mail(c.IdempotencyKey())
	if err != nil {
		return nil, node.Errorf(node.ErrInvalidArg, "%v", err)
	}
	send := o.Mail
	if send == nil {
		send = egress.SendMail
	}
	return nil, callWithin(ctx, egress.MailTimeout, node.ErrFailed, "sending the mail", func(ctx context.Context) error { return send(ctx, m) })
}

var lineBreaks = regexp.MustCompile(`[\r\n]+`)

func (f *emailFields) mail(idempotencyKey string) (Mail, error) {
	// The server's URL is not quoted: it holds a password, which may not have come from a secret.
	if _, err := egress.ParseURL(f.Server, "smtp"); err != nil {
		return Mail{}, fmt.Errorf("server: %w", err)
	}
	from, err := mailSender(f.From)
	if err != nil {
		return Mail{}, fmt.Errorf("from: %w", err)
	}
	recipients, err := mailAddresses(f.To...)
	if err != nil {
		return Mail{}, fmt.Errorf("to: %w", err)
	}
	m := Mail{
		Server: f.Server, From: mailbox(from), Text: f.Text, HTML: f.HTML,
		Subject:   strings.TrimSpace(lineBreaks.ReplaceAllString(f.Subject, " ")),
		MessageID: shortHash(idempotencyKey) + from.Address[strings.LastIndexByte(from.Address, '@'):],
	}
	for _, to := range recipients {
		m.To = append(m.To, mailbox(to))
	}
	return m, nil
}

// mailbox writes an address without a name as people do, with no angle brackets.
func mailbox(a *mail.Address) string {
	if a.Name == "" {
		return strings.Trim(a.String(), "<>")
	}
	return a.String()
}

func mailSender(text string) (*mail.Address, error) {
	addresses, err := mailAddresses(text)
	if err != nil {
		return nil, err
	}
	if len(addresses) > 1 {
		return nil, fmt.Errorf("%q is more than one address", text)
	}
	return addresses[0], nil
}

func mailAddresses(texts ...string) ([]*mail.Address, error) {
	var all []*mail.Address
	for _, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		addresses, err := mail.ParseAddressList(text)
		if err != nil || lineBreaks.MatchString(text) {
			return nil, fmt.Errorf(`%q is no address; write ann@example.com or "Lee, Ann" <ann@example.com>, on one line and with commas between several`, text)
		}
		all = append(all, addresses...)
	}
	if len(all) == 0 {
		return nil, errors.New("no address is given")
	}
	return all, nil
}
