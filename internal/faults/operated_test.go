//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/internal/view"
)

// load starts runs on some servers until it is stopped, and keeps the ids of those that were acknowledged.
type load struct {
	stopped atomic.Bool
	clients sync.WaitGroup
	mu      sync.Mutex
	acked   []string
}

func startLoad(t *testing.T, servers ...*server) *load {
	servers[0].save("nap", `name: Wait, type: wait, with: {duration: 200ms}`)
	l := &load{}
	for i := range 4 {
		s := servers[i%len(servers)]
		l.clients.Go(func() {
			for tries := 0; tries < 5000 && !l.stopped.Load(); tries++ {
				var started struct{ ID string }
				if r := s.tryStart("nap", "{}"); r.ok() && json.Unmarshal([]byte(r.body), &started) == nil {
					l.mu.Lock()
					l.acked = append(l.acked, started.ID)
					l.mu.Unlock()
				}
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

func (l *load) stop() {
	l.stopped.Store(true)
	l.clients.Wait()
}

// awaitMore waits until some more starts have been acknowledged.
func (l *load) awaitMore(t *testing.T) {
	t.Helper()
	count := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.acked)
	}
	want := count() + 40
	eventually(t, takeover, "starts are acknowledged", func() bool { return count() >= want })
}

func TestSwitchoverLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	for name, demote := range map[string]func(*storetest.Server) error{
		"the primary crashes":         (*storetest.Server).Stop,
		"the primary turns read-only": func(s *storetest.Server) error { return s.Set("default_transaction_read_only", "on") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := storetest.NewServer(t)
			standby := primary.Standby(t)
			address, err := url.Parse(primary.URL("postgres"))
			check(t, err)
			address.Host = fmt.Sprintf("127.0.0.1:%d,%s", standby.Port, address.Host) // the first is not the one that takes writes
			place := storetest.Place{URL: address.String()}
			a, b := serve(t, place), serve(t, place)
			l := startLoad(t, a, b)
			l.awaitMore(t)

			check(t, demote(primary))
			eventually(t, takeover, "both turn unhealthy", func() bool { return a.health() != http.StatusOK && b.health() != http.StatusOK })
			check(t, standby.Promote())
			l.awaitMore(t)
			eventually(t, takeover, "both are healthy", func() bool { return a.health() == http.StatusOK && b.health() == http.StatusOK })
			l.stop()

			succeeded := map[string]bool{}
			eventually(t, takeover, "all runs end", func() bool { return a.counts().Running+a.counts().Waiting == 0 })
			for _, run := range list[view.Run](b, "/runs", "status=succeeded") {
				succeeded[run.ID] = true
			}
			for _, id := range l.acked {
				if !succeeded[id] {
					t.Errorf("the run %s was acknowledged, and is lost", id)
				}
			}
		})
	}
}

func TestHealthTellsOfAReadOnlyDatabase(t *testing.T) {
	t.Parallel()
	postgres := storetest.NewServer(t)
	s := serve(t, storetest.Place{URL: postgres.URL("postgres")})
	check(t, postgres.Set("default_transaction_read_only", "on"))
	s.awaitUnhealthy("read-only")
	eventually(t, takeover, "reads go on", func() bool { return s.api("GET /stats", "").ok() })
	storeUpIs := func(value string) bool {
		return strings.Contains(s.send("GET /metrics", "").body, "\nbide_store_up "+value)
	}
	if !storeUpIs("0") {
		t.Error("the metrics do not tell of it")
	}
	check(t, postgres.Set("default_transaction_read_only", "off"))
	eventually(t, takeover, "the metrics show the store as up", func() bool { return storeUpIs("1") })
	eventually(t, takeover, "it is healthy again", func() bool { return s.health() == http.StatusOK })
}

// A trigger raises the error of a full disk, since a real one would need a file system of its own.
func TestHealthTellsOfTheDatabasesFullDisk(t *testing.T) {
	t.Parallel()
	place := storetest.Postgres(t)
	s, db := serve(t, place), connect(t, place)
	s.save("nap", `name: Wait, type: wait, with: {duration: 1h}`)
	_, err := db.db.ExecContext(t.Context(), `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE INSERT ON runs EXECUTE FUNCTION no_room();
		CREATE TRIGGER no_room BEFORE INSERT ON objects EXECUTE FUNCTION no_room()`)
	check(t, err)
	if r := s.tryStart("nap", "{}"); !r.saysTryAgain() {
		t.Errorf("a start gets %s", r)
	}
	s.awaitUnhealthy("disk is full")
	_, err = db.db.ExecContext(t.Context(), "DROP FUNCTION no_room CASCADE")
	check(t, err)
	eventually(t, takeover, "it is healthy again", func() bool { return s.health() == http.StatusOK })
}

func TestWritesGoOnInAPublication(t *testing.T) {
	t.Parallel()
	place := storetest.Postgres(t)
	db := connect(t, place)
	_, err := db.db.ExecContext(t.Context(), "CREATE PUBLICATION everything FOR ALL TABLES")
	check(t, err)
	s := serve(t, place)
	startTimers(s, 3, "100ms")
	s.awaitSuccesses(3, patience)
	keyless := db.number(`SELECT count(*) FROM pg_class c WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND relreplident = 'd'
		AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)`)
	if keyless > 0 {
		t.Errorf("%d tables have no replica identity", keyless)
	}
}

func TestServerFrozenWhileItMigratesIsEvicted(t *testing.T) {
	t.Parallel()
	eachRoute(t, func(t *testing.T, route, direct storetest.Place) {
		db := connect(t, direct)
		// A table of the same name that is being created holds up the first migration.
		blocker, err := db.db.BeginTx(t.Context(), nil)
		check(t, err)
		_, err = blocker.ExecContext(t.Context(), "CREATE TABLE counts (n int)")
		check(t, err)
		frozen := launch(t, bide(t.Context(), serveArgs(route)...))
		eventually(t, patience, "the server is in its migration", func() bool {
			return db.number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`) > 0
		})
		frozen.freeze()
		check(t, blocker.Rollback())

		other := serve(t, route)
		startTimers(other, 1, "100ms")
		frozen.thaw()
		if code := frozen.exitCode(patience); code != 1 {
			t.Errorf("the thawed server has exited with %d", code)
		}
		other.awaitSuccesses(1, patience)
	})
}

func TestPoolModes(t *testing.T) {
	t.Parallel()
	session, _ := pgBouncerIn(t, storetest.Postgres(t), "session", 30)
	a, b := serve(t, session), serve(t, session)
	startTimers(a, 10, "100ms")
	b.awaitSuccesses(10, patience)
	b.wantEachOnce(10)

	statement, _ := pgBouncerIn(t, storetest.Postgres(t), "statement", 5)
	refused := launch(t, bide(t.Context(), serveArgs(statement)...))
	if code := refused.exitCode(patience); code != 1 || !strings.Contains(refused.log.String(), "statement pooling") {
		t.Errorf("in statement mode, the server has exited with %d", code)
	}
}
