package api

import (
	"context"
	"net/http"
	"time"

	"github.com/bide/bide/internal/access"
	"github.com/bide/bide/internal/ids"
)

// Header values that every reply shares.
var (
	noStore = []string{"no-store"}
	noSniff = []string{"nosniff"}
	asJSON  = []string{"application/json"}
)

// exchange is one request's body and the writer of its reply.
//
// Deadlines run only while bytes are moving, so a request that the engine
// holds is never cut off. Setting one fails only on a writer that has no
// connection, where there is no client to wait for.
type exchange struct {
	http.ResponseWriter
	query    string
	incoming incoming
	// body is set once all of it has been read into memory.
	body []byte
	// caller is set on the private side, and so is the token or the session by which they are known.
	caller         access.Identity
	token, session string
	// hidden are the links to mask. The API writes each reply in one piece, so none is split.
	hidden ids.Links
	// readDeadline and writeDeadline are those that it has set.
	readDeadline, writeDeadline time.Time
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// front is the outermost handler.
type front func(*exchange, *http.Request)

func (serve front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, query: r.URL.RawQuery}
	x.incoming = incoming{ReadCloser: r.Body, x: x, length: r.ContentLength}
	w.Header()["X-Content-Type-Options"] = noSniff
	if r.ContentLength != 0 {
		// Set here, since net/http also reads the body of a request that is refused.
		x.readBy(deadlineFor(0))
	}
	serve(x, r)
}

// deadlineFor is when a client that moves this many bytes counts as too slow.
func deadlineFor(bytes int) time.Time {
	const patience, bytesPerSecond = 20 * time.Second, 64 << 10
	return time.Now().Add(patience + time.Duration(bytes/bytesPerSecond)*time.Second)
}

func (x *exchange) readBy(deadline time.Time) {
	if moveDeadline(&x.readDeadline, deadline) {
		_ = http.NewResponseController(x.ResponseWriter).SetReadDeadline(deadline)
	}
}

func (x *exchange) writeBy(deadline time.Time) {
	if moveDeadline(&x.writeDeadline, deadline) {
		_ = http.NewResponseController(x.ResponseWriter).SetWriteDeadline(deadline)
	}
}

// moveDeadline sets a deadline unless it would move by under 0.1 s, and reports whether it did.
func moveDeadline(deadline *time.Time, to time.Time) bool {
	if !to.IsZero() && to.Sub(*deadline).Abs() < time.Second/10 {
		return false
	}
	*deadline = to
	return true
}

func (x *exchange) WriteHeader(status int) {
	if status == http.StatusServiceUnavailable {
		x.Header().Set("Retry-After", "1")
	}
	x.writeBy(deadlineFor(0))
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(reply []byte) (int, error) {
	x.writeBy(deadlineFor(len(reply)))
	visible := x.hidden.Hide(hideOtherWorkflows(reply, x.caller))
	if _, err := x.ResponseWriter.Write(visible); err != nil { //nolint:gosec // each handler encodes what it writes
		return 0, err
	}
	return len(reply), nil
}
