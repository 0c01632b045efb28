//go:build linux

package faults

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bide/bide/internal/store/storetest"
)

// movingAddress is a name that can be pointed at another database. The connections that are open stay where they are.
type movingAddress struct {
	place storetest.Place
	port  atomic.Int64
}

func newMovingAddress(t *testing.T, to *storetest.Server) *movingAddress {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	m := &movingAddress{place: storetest.Place{URL: fmt.Sprintf("postgres://bide@%s/postgres?sslmode=disable", listener.Addr())}}
	m.moveTo(to)
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either end may crash
		_ = to.Close()
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			database, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", m.port.Load()))
			if err != nil {
				_ = caller.Close()
				continue
			}
			go forward(database, caller)
			go forward(caller, database)
		}
	}()
	return m
}

func (m *movingAddress) moveTo(s *storetest.Server) { m.port.Store(int64(s.Port)) }

func TestServerLeavesAStandbyThatItsOneHostHasLedTo(t *testing.T) {
	t.Parallel()
	primary := storetest.NewServer(t)
	standby := primary.Standby(t)
	address := newMovingAddress(t, primary)
	s := serve(t, address.place)
	s.save("nap", `name: Wait, type: wait, with: {duration: 100ms}`)

	address.moveTo(standby)
	check(t, primary.Stop())
	s.awaitUnhealthy("read-only")
	check(t, primary.Start())
	address.moveTo(primary)
	eventually(t, takeover, "it is healthy again", func() bool { return s.health() == http.StatusOK })
	s.start("nap", "{}")
	s.awaitSuccesses(1, patience)
}

// A commit whose wait for the standby is broken off stays on the primary, where a repeat of its request finds it.
func TestRepeatIsNotAcknowledgedBeforeTheStandbyHasTheFirst(t *testing.T) {
	t.Parallel()
	primary := storetest.NewServer(t)
	standby := primary.Standby(t)
	place := storetest.Place{URL: primary.URL("postgres")}
	s, db := serve(t, place), connect(t, place)
	s.save("nap", `name: Wait, type: wait, with: {duration: 1h}`)
	start := func() reply { return s.api("POST /workflows/nap/runs", "{}", "Idempotency-Key", "once") }

	check(t, standby.Stop())
	if r := start(); !r.saysTryAgain() || !strings.Contains(r.String(), "synchronous standby") {
		t.Fatalf("without the standby, a start gets %s", r)
	}
	eventually(t, patience, "the primary has the run", func() bool { return db.number(`SELECT count(*) FROM runs`) == 1 })
	if r := start(); !r.saysTryAgain() {
		t.Fatalf("without the standby, its repeat gets %s", r)
	}

	check(t, standby.Start())
	eventually(t, takeover, "the repeat is acknowledged", func() bool { return start().ok() })
	check(t, primary.Stop())
	check(t, standby.Promote())
	if n := connect(t, storetest.Place{URL: standby.URL("postgres")}).number(`SELECT count(*) FROM runs`); n != 1 {
		t.Errorf("the standby has %d runs", n)
	}
}
