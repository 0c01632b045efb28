package nodes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/bide/bide/internal/content"
	"github.com/bide/bide/internal/egress"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// Outside is how nodes reach other services. A nil member is the real network.
// A stand-in learns which node is calling from [node.Caller].
type Outside struct {
	HTTP http.RoundTripper
	Mail func(ctx context.Context, m Mail) error

	// large has a place for each large reply from its arrival until its call is over.
	large chan struct{}
}

// Making an item of a reply, and storing it, takes several copies. So large replies take turns.
const (
	largeReply  = 256 << 10
	largeAtOnce = 4
)

// Mail is a message that the email node sends.
type Mail = egress.Mail

// realTransport is shared by all nodes, so that they share its connections.
var realTransport = sync.OnceValue(egress.NewTransport)

// fetch sends a request within timeout. what names the call in errors.
func (o Outside) fetch(r *http.Request, timeout time.Duration, what string) (reply egress.Reply, err error) {
	transport := o.HTTP
	if transport == nil {
		transport = realTransport()
	}
	err = callWithin(r.Context(), timeout, node.ErrHTTP, what, func(ctx context.Context) error {
		reply, err = egress.Fetch(transport, r.WithContext(ctx), node.MaxBytes)
		return err
	})
	if len(reply.Body) >= largeReply {
		select {
		case o.large <- struct{}{}:
			context.AfterFunc(r.Context(), func() { <-o.large })
		case <-r.Context().Done():
			return egress.Reply{}, r.Context().Err()
		}
	}
	return reply, err
}

// callWithin runs send on real time, and turns its failure into a node's error.
func callWithin(ctx context.Context, timeout time.Duration, code node.Code, what string, send func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := send(limited)
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*node.Error](err); ok {
		return known
	}
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		return node.Errorf(node.ErrTimeout, "%s did not finish within %s", what, timeout)
	}
	return node.Errorf(code, "%s failed: %v", what, err)
}

// statusError is the failure of a call that was answered. The body is kept even if it is malformed.
func statusError(what string, reply egress.Reply) *node.Error {
	body, err := content.Body(reply.Header.Get("Content-Type"), reply.Body)
	if err != nil {
		body = rawjson.String(string(reply.Body))
	}
	message := fmt.Sprintf("%s was answered with status %d", what, reply.Status)
	if text := http.StatusText(reply.Status); text != "" {
		message += " (" + text + ")"
	}
	return &node.Error{Code: node.ErrHTTP, Message: message, StatusCode: reply.Status, Body: body}
}

// unreadableReply is the failure of a call whose reply makes no sense.
func unreadableReply(what string, reply egress.Reply, cause error) *node.Error {
	failure := statusError(what, reply)
	failure.Message += ", but " + cause.Error()
	return failure
}

// laneOf names the server in a URL by a hash, as the URL may be a secret. A bad URL is left for Call to report.
func laneOf(address, scheme string) string {
	u, err := egress.ParseURL(address, scheme)
	if err != nil {
		return scheme
	}
	return shortHash(egress.Endpoint(u))
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func awaitCall(lane string) node.Wait {
	return node.Wait{For: node.Request{Call: &node.Call{Lane: lane}}}
}

// checkServerURL checks a URL field that holds no expression.
func checkServerURL(c *node.Checker, field, address, scheme string) {
	if _, err := egress.ParseURL(address, scheme); err != nil && c.Literal(field) {
		c.Problem(field, "%q cannot be used: %v", address, err)
	}
}

// oneOrMany returns the elements of an array, or else the value alone.
func oneOrMany(v node.Item) []node.Item {
	if rawjson.IsArray(v) {
		return rawjson.Elements(v)
	}
	return []node.Item{v}
}
