package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"time"

	"github.com/wneessen/go-mail"
)

// MailTimeout bounds the sending of one message.
const MailTimeout = 30 * time.Second

// Mail is one message, and the server that is to take it.
type Mail struct {
	// Server is an smtp:// or smtps:// URL, which may hold a password.
	Server  string
	From    string
	To      []string
	Subject string
	// Text and HTML are alternatives; either may be empty.
	Text, HTML string
	// MessageID has no angle brackets.
	MessageID string
}

// SendMail hands a message to its server. It gives up when ctx ends.
func SendMail(ctx context.Context, m Mail) error {
	return mailer{dial: dialer().DialContext}.send(ctx, m)
}

type mailer struct {
	dial mail.DialContextFunc
	// roots left nil are the system's.
	roots *x509.CertPool
}

func (s mailer) send(ctx context.Context, m Mail) error {
	server, err := ParseURL(m.Server, "smtp")
	if err != nil {
		return err
	}
	message, err := compose(m)
	if err != nil {
		return err
	}
	conn, err := s.dial(ctx, "tcp", Endpoint(server))
	if err != nil {
		return withoutHost(err)
	}
	// The library watches ctx only while it dials, and leaves the connection open when a greeting fails.
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	client, err := mail.NewClient(server.Hostname(), s.options(server, conn)...)
	if err != nil {
		return err
	}
	if err := client.DialWithContext(ctx); err != nil {
		return withoutHost(err)
	}
	if err := client.Send(message); err != nil {
		return withoutHost(err)
	}
	// The server has the message: an error now would only have it sent twice.
	_ = client.Close()
	return nil
}

// options settles encryption and login, given where the connection has really led.
func (s mailer) options(server *url.URL, conn net.Conn) []mail.Option {
	config := &tls.Config{ServerName: server.Hostname(), RootCAs: s.roots, MinVersion: tls.VersionTLS12}
	policy := mail.TLSOpportunistic
	switch peer, _ := conn.RemoteAddr().(*net.TCPAddr); {
	case server.Scheme == "smtps":
		conn, policy = tls.Client(conn, config), mail.NoTLS
	case server.User != nil && (peer == nil || !peer.IP.IsLoopback()):
		policy = mail.TLSMandatory
	}
	options := []mail.Option{
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }),
		mail.WithTLSConfig(config), mail.WithTLSPolicy(policy),
		mail.WithoutNoop(), mail.WithoutRset(),
		mail.WithTimeout(2 * MailTimeout), // the context is to end first
	}
	if server.User == nil {
		return options
	}
	password, _ := server.User.Password()
	// The policy above protects the password; the library's own check goes by the host's name.
	return append(options, mail.WithUsername(server.User.Username()), mail.WithPassword(password),
		mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlainNoEnc, mail.SMTPAuthLoginNoEnc, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthCramMD5))
}

func compose(m Mail) (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(m.From), message.To(m.To...)); err != nil {
		return nil, err
	}
	message.SetDateWithValue(time.Now().UTC()) // the library would use the server's zone
	message.Subject(m.Subject)
	message.SetMessageIDWithValue(m.MessageID)
	if m.Text != "" || m.HTML == "" {
		message.SetBodyString(mail.TypeTextPlain, m.Text)
	}
	if m.HTML != "" {
		message.AddAlternativeString(mail.TypeTextHTML, m.HTML)
	}
	return message, nil
}
