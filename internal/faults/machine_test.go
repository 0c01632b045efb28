//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

// limitFiles makes the server's writes fail beyond an offset in any file, as they would on a full disk.
func (s *server) limitFiles(size string) {
	s.t.Helper()
	tool(s.t, "util-linux", "prlimit", "--pid", fmt.Sprint(s.command.Process.Pid), "--fsize="+size+":")
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	for name, makeRoom := range map[string]func(*server, storetest.Place) *server{
		"room is made": func(s *server, _ storetest.Place) *server {
			s.limitFiles("unlimited")
			return s
		},
		"the server dies first": func(s *server, place storetest.Place) *server {
			s.kill()
			return serve(s.t, place)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			place := storetest.SQLite(t)
			s := serve(t, place)
			s.must("PUT /queues/out", "{}")
			s.save("timer", `name: Wait, type: wait, with: {duration: 3s}, next: Put`,
				`name: Put, type: queue.enqueue, with: {queueId: out, element: "{{ n }}"}`)
			s.limitFiles("2000000")
			acknowledged, refusal := 0, reply{}
			for ; acknowledged < 100; acknowledged++ {
				if refusal = s.tryStart("timer", fmt.Sprintf(`{"n":%d,"pad":%s}`, acknowledged, text(50_000))); !refusal.ok() {
					break
				}
			}
			if acknowledged == 0 || !refusal.saysTryAgain() || !strings.Contains(refusal.body, "disk is full") {
				t.Fatalf("after %d runs: %s", acknowledged, refusal)
			}
			s.limitFiles("0")
			if got := len(list[view.Run](s, "/runs")); got != acknowledged {
				t.Errorf("it lists %d runs, and has acknowledged %d", got, acknowledged)
			}
			s.awaitUnhealthy("disk is full")

			s = makeRoom(s, place)
			s.awaitSuccesses(acknowledged, takeover)
			s.wantEachOnce(acknowledged)
			if status := s.health(); status != http.StatusOK {
				t.Errorf("health is %d", status)
			}
		})
	}
}

// damages each have a workflow of their name. Its run has to fail once the rows that the statement picks are rubbish.
var damages = []struct {
	name, firstNode, statement string
	key                        any
}{
	{"run", "", `UPDATE runs SET data = $1 WHERE workflow = $2`, "run"},
	{"branch", "", `UPDATE branches SET data = $1` + ofWorkflow, "branch"},
	{"blob", "", `UPDATE blobs SET data = $1` + ofWorkflow, "blob"},
	{"revision", "", `UPDATE revisions SET source = $1, definition = $1 WHERE workflow = $2`, "revision"},
	{"list", `name: Split, type: split, with: {items: "{{ Array(100).fill(0) }}"}, next: Wait`, `UPDATE parts SET data = $1` + ofWorkflow, "list"},
	{"queue", `name: Use, type: queue.enqueue, delayBefore: 30m, with: {queueId: damaged}, next: Wait`, damageObject, []byte("qdamaged")},
}

const (
	ofWorkflow   = ` WHERE run IN (SELECT id FROM runs WHERE workflow = $2)`
	damageObject = `UPDATE objects SET data = $1 WHERE name = $2`
)

func TestDamagedRecordsStopNothingElse(t *testing.T) {
	// The rubbish is as long as the blob, so that its length does not give it away.
	const size, healthy = 2000, 10
	rubbish := bytes.Repeat([]byte("\xff{"), size/2)
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		s := serve(t, place, manualClock)
		s.must("PUT /queues/damaged", "{}")
		s.save("tick", `name: Tick, type: schedule, with: {every: 1h}`)
		victims := map[string]string{}
		for _, d := range damages {
			nodes := []string{`name: Wait, type: wait, with: {duration: 1h}`}
			if d.firstNode != "" {
				nodes = []string{d.firstNode, nodes[0]}
			}
			s.save(d.name, nodes...)
			victims[d.name] = s.start(d.name, text(size))
		}
		startTimers(s, healthy, "1h")
		s.advance("0s")
		s.stop()

		db := connect(t, place)
		for _, d := range damages {
			db.change(d.statement, rubbish, d.key)
		}
		db.change(damageObject, rubbish, []byte("Stick Tick"))

		s = serve(t, place, manualClock, "BIDE_RETENTION=3h")
		wantViews := func() {
			for _, line := range []string{"GET /healthz", "GET /api/v1/runs", "GET /api/v1/waits", "GET /api/v1/workflows", "GET /api/v1/queues"} {
				if r := s.send(line, ""); !r.ok() {
					t.Errorf("%s: %s", line, r)
				}
			}
			if r := s.send("GET /metrics", ""); !strings.Contains(r.body, "\nbide_store_up 1") {
				t.Error("the metrics say that the store is unavailable")
			}
		}
		wantViews()
		s.advance("1h")
		s.wantEachOnce(healthy)
		wantViews()
		for name, id := range victims {
			if run := s.run(id); run.Status != view.Failed || run.Error.Code != node.ErrInternal {
				t.Errorf("the run with a damaged %s is %s: %v", name, run.Status, run.Error)
			}
		}
		if !strings.Contains(s.log.String(), "Stick Tick") {
			t.Error("the log does not name the damaged schedule")
		}

		// An operator's way out is to delete what is damaged, and to make it again.
		s.must("DELETE /workflows/tick", "")
		s.save("tick", `name: Tick, type: schedule, with: {every: 3h}`)
		s.advance("3h")
		s.awaitSuccesses(1, patience)
	})
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		s := serve(t, place)
		startTimers(s, 1, "1h")
		s.stop()
		db := connect(t, place)
		db.change(`INSERT INTO bide_format (version_id, is_applied) VALUES (999, true)`)
		check(t, db.db.Close())

		contents := func() []byte {
			if place.URL != "" {
				return dump(t, place)
			}
			file, err := os.ReadFile(filepath.Join(place.Dir, "bide.db"))
			check(t, err)
			return file
		}
		before := contents()
		refused := launch(t, bide(t.Context(), serveArgs(place)...))
		if code := refused.exitCode(patience); code != 1 || !strings.Contains(refused.log.String(), "format 999") {
			t.Errorf("the server has exited with %d", code)
		}
		if !bytes.Equal(contents(), before) {
			t.Error("the store has changed")
		}
	})
}
