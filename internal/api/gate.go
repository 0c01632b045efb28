package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/bide/bide/node"
)

const (
	// maxRequests and maxBodyBytes bound what one gate has in flight.
	maxRequests  = 4096
	maxBodyBytes = 4 * node.MaxBytes
	// smallBody is not counted, so that large bodies cannot crowd out small ones.
	smallBody = 8 << 10
	// maxReads bounds the replies being built, each of which may be large.
	maxReads = 16
	readWait = 5 * time.Second
	// maxTakes leaves room for the requests that bring and acknowledge elements.
	maxTakes = maxRequests / 2
)

// A gate bounds the number of requests in flight and the memory of their bodies.
type gate struct {
	// requests and bytes are the room that is left.
	requests, bytes atomic.Int64
}

func newGate() *gate {
	g := &gate{}
	g.requests.Store(maxRequests)
	g.bytes.Store(maxBodyBytes)
	return g
}

// serve reads the body and calls next, unless there is no room.
func (g *gate) serve(x *exchange, r *http.Request, next func(*exchange, *http.Request)) {
	if !claim(&g.requests, 1) {
		overloaded("requests").write(x)
		return
	}
	defer func() {
		g.requests.Add(1)
		g.bytes.Add(charge(cap(x.body)))
	}()
	if r.ContentLength != 0 {
		if p := g.readBody(x, r); p != nil {
			refuseUnread(x, r, p)
			return
		}
		x.readBy(time.Time{})
	}
	next(x, r)
}

// readBody claims memory as bytes arrive, so that a client cannot take up room
// by only announcing a length.
func (g *gate) readBody(x *exchange, r *http.Request) *Problem {
	if r.ContentLength > node.MaxBytes {
		return tooLarge()
	}
	// The spare byte is where a read finds the end, or else the excess.
	most := node.MaxBytes + 1
	if r.ContentLength > 0 {
		most = int(r.ContentLength) + 1
	}
	x.body = make([]byte, 0, min(most, smallBody))
	for {
		n, err := r.Body.Read(x.body[len(x.body):cap(x.body)])
		x.body = x.body[:len(x.body)+n]
		switch {
		case len(x.body) == most:
			return tooLarge()
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return refuse(http.StatusRequestTimeout, "the body took too long to arrive")
		case err != nil:
			return refuse(http.StatusBadRequest, "the body could not be read: %v", err)
		case len(x.body) == cap(x.body):
			size := min(4*cap(x.body), most)
			if !claim(&g.bytes, charge(size)-charge(cap(x.body))) {
				return overloaded("large bodies")
			}
			x.body = append(make([]byte, 0, size), x.body...)
			x.readBy(deadlineFor(size))
		}
	}
}

// refuseUnread answers at once, and then lets a bounded rest of the body pass.
// Many clients read no reply until they have sent it all, and would otherwise
// see a broken connection instead of the reason.
func refuseUnread(x *exchange, r *http.Request, p *Problem) {
	var reply bytes.Buffer
	_ = encode(&reply, p) // a buffer takes anything
	control := http.NewResponseController(x.ResponseWriter)
	duplex := control.EnableFullDuplex() == nil
	x.Header().Set("Content-Type", problemJSON)
	x.Header().Set("Content-Length", strconv.Itoa(reply.Len()))
	x.Header().Set("Connection", "close")
	x.WriteHeader(p.Status)
	if _, err := x.Write(reply.Bytes()); err == nil && duplex && control.Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, maxBodyBytes) // however it ends, the connection closes
	}
}

func charge(size int) int64 { return int64(max(size-smallBody, 0)) }

func claim(room *atomic.Int64, amount int64) bool {
	if room.Add(-amount) < 0 {
		room.Add(amount)
		return false
	}
	return true
}

// queueFor takes one of the places, waiting a short while for it.
func queueFor(ctx context.Context, places chan struct{}) bool {
	ctx, cancel := context.WithTimeout(ctx, readWait)
	defer cancel()
	select {
	case places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func tooLarge() *Problem {
	return refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", node.MaxBytes>>20)
}

func overloaded(what string) *Problem {
	return refuse(http.StatusServiceUnavailable, "the server has too many %s in flight; try again shortly", what)
}
