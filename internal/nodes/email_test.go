package nodes

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bide/bide/node"
)

func visitEmail(t *testing.T, item string, send func(Mail) error) *outsideVisit {
	t.Helper()
	visit := visitOutside(t, emailNode(Outside{Mail: func(_ context.Context, m Mail) error { return send(m) }}),
		`{"server":"smtp://mail.example","from":"Shop <shop@example.com>","to":"{{ to }}","subject":"Hi {{ name }}","text":"{{ name }}","html":"<p>{{ name }}</p>"}`)
	visit.context.Item = node.Item(item)
	return visit
}

func TestEmail(t *testing.T) {
	var sent []Mail
	for i, to := range []string{`"a@example.com, \"Lee, Bo\" <b@example.com>"`, `["a@example.com\n","\"Lee, Bo\" <b@example.com>"]`, `"c@example.com"`} {
		item := `{"name":"<b>\r\nBcc: x","to":` + to + `}`
		visit := visitEmail(t, item, func(m Mail) error {
			sent = append(sent, m)
			return nil
		})
		if i == 2 {
			visit.context.Path = pacedPath{"visit-2"}
		}
		if got := visit.succeeds(); got != item {
			t.Errorf("put out %s", got)
		}
	}
	for _, m := range sent[:2] {
		if !slices.Equal(m.To, []string{"a@example.com", `"Lee, Bo" <b@example.com>`}) || m.Subject != "Hi <b> Bcc: x" ||
			m.Text != "<b>\r\nBcc: x" || !strings.HasPrefix(m.HTML, "<p>&lt;b&gt;") {
			t.Errorf("sent %+v", m)
		}
	}
	if id := sent[0].MessageID; id != sent[1].MessageID || id == sent[2].MessageID || !strings.HasSuffix(id, "@example.com") {
		t.Errorf("ids %s, %s and %s", id, sent[1].MessageID, sent[2].MessageID)
	}
}

func TestEmailFailures(t *testing.T) {
	refuse := func(Mail) error { return errors.New("550 mailbox full") }
	visitEmail(t, `{"name":"a","to":"a@example.com"}`, refuse).fails(node.ErrFailed, "550 mailbox full")
	for _, to := range []string{`"a@example.com\r\nBcc: b@example.com"`, `""`, `[]`, `"ann"`} {
		visitEmail(t, `{"name":"a","to":`+to+`}`, refuse).fails(node.ErrInvalidArg, "to")
	}
}
