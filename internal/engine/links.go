package engine

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/binary"
	"regexp"
	"strings"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// A link's token is its wait's id and a signature of that, so nothing is stored
// for it. Its fixed start lets it be found wherever a workflow has copied it.
const tokenStart = "bidelink"

var (
	tokenText = base64.RawURLEncoding.Strict()
	anyToken  = regexp.MustCompile("(?i)" + tokenStart + `[\w-]{8,}`)
)

func (e *Engine) token(id store.BranchID) string {
	raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(id.Run)), uint64(id.N))
	// The signature comes first, so that no start of a token is worth guessing from.
	return tokenStart + tokenText.EncodeToString(append(e.sign(append([]byte("link "), raw...)), raw...))
}

func (e *Engine) resumeURL(id store.BranchID) string { return e.publicURL + "/resume/" + e.token(id) }

// linkedWait returns a wait that no run has for a token that was not made here.
func (e *Engine) linkedWait(token string) store.BranchID {
	if raw, err := tokenText.DecodeString(strings.TrimPrefix(token, tokenStart)); err == nil && len(raw) == 32 {
		id := store.BranchID{Run: int64(binary.BigEndian.Uint64(raw[16:])), N: int64(binary.BigEndian.Uint64(raw[24:]))}
		if hmac.Equal([]byte(token), []byte(e.token(id))) {
			return id
		}
	}
	return store.BranchID{Run: -1}
}

// HideLinks masks the token of every resume link in a text.
func HideLinks(text []byte) []byte { return anyToken.ReplaceAllLiteral(text, []byte("***")) }

// receipt is kept for the page of a decided form, as a list with the number of its wait.
type receipt struct {
	Form     *node.Form `json:"form"`
	Decision node.Item  `json:"decision"`
}

// Link says what a resume link stands for.
func (e *Engine) Link(ctx context.Context, token string) (Link, error) {
	id := e.linkedWait(token)
	run, p, err := e.planOf(ctx, id.Run)
	if err != nil {
		return Link{}, err
	}
	r, link := e.store.Read(ctx), Link{Zone: p.Zone}
	if row := r.Branch(id); row != nil {
		b, err := decodeBranch(row)
		if r.Fail(err); b.Wait != nil {
			link.Form, link.DueAt = b.Wait.Form, optionalTime(row.Deadline)
		}
		link.Open = row.State == store.Open && coord.InTime(row, e.store.Now()) && coord.Reachable(run, row, r.Branch)
	}
	if link.Open {
		return link, r.Err()
	}
	if part := r.Part(id.Run, id.N, 0); part != nil {
		kept, err := decode[receipt]("a decision", part.Data)
		r.Fail(err)
		link.Form = kept.Form
		link.Decision, err = decode[node.Decision]("a decision", kept.Decision)
		r.Fail(err)
	}
	return link, r.Err()
}

// AnswerLink ends a link's wait. For a form, the payload is a [node.Decision].
func (e *Engine) AnswerLink(ctx context.Context, token string, payload node.Item) error {
	if err := checkItem("payload", payload); err != nil {
		return err
	}
	return e.actOnWait(ctx, e.linkedWait(token), func(tx *coord.Tx, row *store.Branch, w *waiting) error {
		if w.Form != nil {
			tx.InsertPart(row.Run, store.Part{List: row.N, Data: rawjson.Marshal(receipt{w.Form, payload})})
		}
		tx.End(row, coord.By(node.Done, payload))
		return nil
	})
}
