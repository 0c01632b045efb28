package engine_test

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/internal/catalog"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/nodes"
	"github.com/bide/bide/internal/secret"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const day = 24 * time.Hour

// origin is where the manual clock starts: a Monday, at 10:00 in the workflows' zone.
var origin = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)

// world is an engine on a store of its own. Its methods fail the test on any error.
type world struct {
	*testing.T
	engine *engine.Engine
	place  storetest.Place
	// clock is nil on the real clock.
	clock   *store.Clock
	service *service
	// with are further node types, without is one that the engine is not to know, and wrap changes its store.
	with    []*node.Type
	without *node.Type
	wrap    func(store.Backend) store.Backend
}

// inWorlds runs a test on each kind of store, with the manual clock.
func inWorlds(t *testing.T, test func(*world)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(newWorld(t, storetest.SQLite(t), true)) })
	t.Run("postgres", func(t *testing.T) { test(newWorld(t, usedDatabase(t), true)) })
}

// cases are tests by the rule that they check.
type cases map[string]func(*world)

func (c cases) run(t *testing.T) {
	t.Parallel()
	for name, test := range c {
		t.Run(name, func(t *testing.T) { inWorlds(t, test) })
	}
}

func newWorld(t *testing.T, place storetest.Place, manual bool) *world {
	w := &world{T: t, place: place, service: &service{tries: map[string]int{}, hanging: make(chan string, 16)}}
	if manual {
		w.clock = &store.Clock{}
		w.clock.Store(store.Micros(origin))
	}
	w.open()
	t.Cleanup(w.stop)
	return w
}

// spareDatabases have been emptied, which is many times faster than making one.
var spareDatabases = make(chan storetest.Place, 256)

// lasting leaves a database to go with its server.
type lasting struct{ *testing.T }

func (lasting) Cleanup(func()) {}

func usedDatabase(t *testing.T) (place storetest.Place) {
	select {
	case place = <-spareDatabases:
	default:
		place = storetest.Postgres(lasting{t})
	}
	t.Cleanup(func() {
		statements := `UPDATE head SET seq = 0, backlogs = 0, latest = 0, boots = 0`
		for table := range strings.FieldsSeq("workflows revisions runs branches parts blobs refs history signals cursors objects elements work counts files file_chunks file_holds labels events") {
			statements += "; DELETE FROM " + table
		}
		(&world{T: t, place: place}).exec(statements)
		spareDatabases <- place
	})
	return place
}

// panicky is a node that panics on the item "bad".
var panicky = node.Define(node.Def[struct{}]{
	Type: "panicky", Version: 1, Summary: "Panics.",
	Run: func(c *node.Context, _ *struct{}) (node.Result, error) {
		if string(c.Item) == `"bad"` {
			panic("out of its depth")
		}
		return node.Out(node.Done, c.Item), nil
	},
})

func (w *world) open() {
	w.Helper()
	all := slices.Concat(nodes.All(nodes.Outside{HTTP: w.service}), []*node.Type{panicky, meddler, feed}, w.with)
	types, err := node.NewRegistry(slices.DeleteFunc(all, func(t *node.Type) bool { return t == w.without })...)
	w.ok(err)
	backend := w.place.Open(w)
	if w.wrap != nil {
		backend = w.wrap(backend)
	}
	w.engine, err = engine.Open(context.Background(), engine.Config{
		Backend: backend, Types: types, SharedClock: w.clock, Secrets: secret.Set{"KEY": "hunter2-hunter2"},
		Log: slog.New(slog.DiscardHandler), PublicURL: "https://bide.test", AppURL: "https://app.test",
	})
	w.ok(err)
}

// stop closes the engine without waiting for the calls in flight.
func (w *world) stop() {
	if w.engine != nil {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		w.ok(w.engine.Close(ended))
		w.engine = nil
	}
}

// restart leaves the store without a server for a while.
func (w *world) restart(downtime time.Duration) {
	w.Helper()
	w.stop()
	w.clock.Add(store.Span(downtime))
	w.open()
	w.advance(0)
}

// peer is a second engine on the same store and clock.
func (w *world) peer() *world {
	other := *w
	other.open()
	w.Cleanup(other.stop)
	return &other
}

// skipIfShort marks a case with thousands of rows, which takes minutes under the race detector.
func (w *world) skipIfShort() {
	if testing.Short() {
		w.Skip("this case is large")
	}
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) refused(err, kind error) {
	w.Helper()
	if !errors.Is(err, kind) {
		w.Errorf("got %v, want a refusal of the kind %v", err, kind)
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("\n got %.2000v\nwant %.2000v", got, want)
	}
}

func second[T any](_ T, err error) error { return err }

// source makes a workflow of nodes that are written one to a line, as "name: type, settings".
func source(name, lines string) []byte {
	text := "name: " + name + "\ntimezone: Europe/Berlin\nvariables: {grace: 2 days}\ncache: {n: 0}\nnodes:\n"
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		text += "  - {name: " + strings.Replace(strings.TrimSpace(line), ": ", ", type: ", 1) + "}\n"
	}
	return []byte(text)
}

func (w *world) save(name, lines string) view.Workflow {
	w.Helper()
	saved, err := w.engine.SaveWorkflow(w.Context(), catalog.Save{Source: source(name, lines)})
	w.ok(err)
	return saved
}

// launch starts a run, with {} if input is empty.
func (w *world) launch(workflow, input string) string {
	w.Helper()
	id, err := w.engine.Start(w.Context(), engine.Start{Workflow: workflow, Input: node.Item(cmp.Or(input, "{}"))})
	w.ok(err)
	return id
}

// start is launch, after which all work that is due has been done.
func (w *world) start(workflow, input string) string {
	w.Helper()
	id := w.launch(workflow, input)
	w.advance(0)
	return id
}

// play saves a workflow and starts a run of it.
func (w *world) play(lines string) string {
	w.Helper()
	w.save("main", lines)
	return w.start("main", "")
}

func (w *world) advance(d time.Duration) {
	w.Helper()
	w.ok(second(w.engine.Advance(w.Context(), d)))
}

// did checks a request, and lets the work that follows from it finish.
func (w *world) did(err error) {
	w.Helper()
	w.ok(err)
	w.advance(0)
}

// succeeds waits for a run to end, without waiting for other work.
func (w *world) succeeds(id string) {
	w.Helper()
	run, err := w.engine.Await(w.Context(), id)
	w.ok(err)
	w.equal(run.Status, view.Succeeded)
}

func (w *world) cancel(id string) { w.Helper(); w.did(w.engine.Cancel(w.Context(), id)) }
func (w *world) retry(id string)  { w.Helper(); w.did(w.engine.Retry(w.Context(), id)) }

func (w *world) send(s node.Signal) int {
	w.Helper()
	woke, err := w.engine.Signal(w.Context(), s)
	w.did(err)
	return woke
}

// event is a signal for all runs, with the payload {n}.
func event(key string, n int) node.Signal {
	return node.Signal{Key: key, Payload: fmt.Appendf(nil, `{"n":%d}`, n), TTL: node.DefaultTTL}
}

func toOne(s node.Signal) node.Signal {
	s.One = true
	return s
}

// enqueue adds to the queue q.
func (w *world) enqueue(elements ...string) {
	w.Helper()
	var items []node.Item
	for _, element := range elements {
		items = append(items, node.Item(element))
	}
	w.did(w.engine.Enqueue(w.Context(), "q", items, ""))
}

// newQueue creates the queue q.
func (w *world) newQueue(capacity int, elements ...string) {
	w.Helper()
	w.ok(second(w.engine.PutQueue(w.Context(), "q", capacity)))
	w.enqueue(elements...)
}

// collect reads a whole list.
func collect[T any](w *world, read func(view.Paging) (view.Page[T], error)) (all []T) {
	w.Helper()
	for p := (view.Paging{Limit: 1000}); ; {
		page, err := read(p)
		w.ok(err)
		if all, p.Cursor = append(all, page.Items...), page.Next; p.Cursor == "" {
			return all
		}
	}
}

func (w *world) run(id string) view.Run {
	w.Helper()
	run, err := w.engine.Run(w.Context(), id)
	w.ok(err)
	return run
}

// runs lists a workflow's runs, oldest first.
func (w *world) runs(workflow string) (ids []string) {
	for _, run := range collect(w, func(p view.Paging) (view.Page[view.Run], error) {
		return w.engine.Runs(w.Context(), view.RunFilter{Workflow: workflow}, p)
	}) {
		ids = append([]string{run.ID}, ids...)
	}
	return ids
}

func (w *world) steps(id string) []view.Step {
	return collect(w, func(p view.Paging) (view.Page[view.Step], error) { return w.engine.Steps(w.Context(), id, p) })
}

func (w *world) waits(run string) []view.Wait {
	return collect(w, func(p view.Paging) (view.Page[view.Wait], error) {
		return w.engine.Waits(w.Context(), view.WaitFilter{Run: run}, p)
	})
}

// wait is a run's only open wait.
func (w *world) wait(run string) view.Wait {
	w.Helper()
	waits := w.waits(run)
	if len(waits) != 1 {
		w.Fatalf("got the waits %+v, want one", waits)
	}
	return waits[0]
}

func (w *world) elements(queue string) (all []string) {
	for _, e := range collect(w, func(p view.Paging) (view.Page[view.Element], error) {
		return w.engine.Elements(w.Context(), queue, p)
	}) {
		all = append(all, string(e.Element))
	}
	return all
}

func (w *world) stats() view.Stats {
	w.Helper()
	stats, err := w.engine.Stats(w.Context())
	w.ok(err)
	return stats
}

var (
	quotedKey = regexp.MustCompile(`"(\w+)":`)
	// chatter is what would drown the point of an item: messages, links and the flags that are false.
	chatter = regexp.MustCompile(`,?"(message|resumeUrl)":"(\\.|[^"\\])*"|,?"(timed_out|cancelled)":false`)
)

func terse(item node.Item) string {
	return quotedKey.ReplaceAllString(strings.ReplaceAll(chatter.ReplaceAllString(string(item), ""), "{,", "{"), "$1:")
}

func since(t time.Time) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(t.Sub(origin).String())
}

// ending tells a run's status, with its time and its output or error if it has ended.
func (w *world) ending(id string) string {
	w.Helper()
	switch run := w.run(id); run.Status {
	case view.Succeeded:
		return since(*run.EndedAt) + " succeeded " + terse(run.Output)
	case view.Failed:
		return fmt.Sprintf("%s failed %s at %s", since(*run.EndedAt), string(run.Error.Code), run.Error.Node)
	case view.Cancelled:
		return since(*run.EndedAt) + " cancelled"
	default:
		return run.Status
	}
}

// story tells the steps of the nodes whose names start with a capital, and then the ending.
func (w *world) story(id string) string {
	var parts []string
	for _, s := range w.steps(id) {
		if s.Node[0] <= 'Z' {
			part := since(s.At) + " " + s.Node + "." + s.Output
			for _, item := range s.Items {
				part += " " + terse(item)
			}
			parts = append(parts, part)
		}
	}
	return strings.Join(append(parts, w.ending(id)), "; ")
}

func (w *world) expect(id, story string) {
	w.Helper()
	w.equal(w.story(id), strings.Join(strings.Fields(story), " "))
}

func (w *world) database() *sql.DB {
	w.Helper()
	driver, where := "pgx", w.place.URL
	if where == "" {
		driver, where = "sqlite", filepath.Join(w.place.Dir, "bide.db")+"?_pragma=busy_timeout(5000)"
	}
	db, err := sql.Open(driver, where)
	w.ok(err)
	return db
}

// exec changes the store behind the engine's back.
func (w *world) exec(statement string, args ...any) {
	w.Helper()
	db := w.database()
	w.ok(errors.Join(second(db.ExecContext(context.Background(), statement, args...)), db.Close()))
}

// empty checks that nothing is left in some tables, each of which may have a WHERE clause.
func (w *world) empty(tables ...string) {
	w.Helper()
	db := w.database()
	for _, table := range tables {
		var n int
		if w.ok(db.QueryRowContext(w.Context(), "SELECT count(*) FROM "+table).Scan(&n)); n > 0 {
			w.Errorf("%d rows are left in %s", n, table)
		}
	}
	w.ok(db.Close())
}

// tidy checks that runs have left nothing but their history.
func (w *world) tidy() {
	w.Helper()
	w.empty("branches", "parts", "blobs", "refs", "head WHERE backlogs <> 0")
	w.equal(w.stats().Waits, "[]")
}

// service stands in for the network. A request to /STATUS/N gets that status the
// first N times that its URL is asked for, and /hang/N gets no reply as often.
type service struct {
	// hanging gets the idempotency key of each request that is left without a reply.
	hanging chan string

	mu    sync.Mutex
	tries map[string]int
	calls []serviceCall
}

type serviceCall struct {
	at         time.Time
	query, key string
}

func (s *service) RoundTrip(r *http.Request) (*http.Response, error) {
	parts := strings.Split(r.URL.Path+"//", "/")
	times, _ := strconv.Atoi(parts[2])
	s.mu.Lock()
	s.calls = append(s.calls, serviceCall{node.Caller(r.Context()).Now, r.URL.RawQuery, r.Header.Get("Idempotency-Key")})
	s.tries[r.URL.String()]++
	faulty := s.tries[r.URL.String()] <= times
	s.mu.Unlock()
	reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(r.URL.RawQuery)), Request: r}
	if faulty && parts[1] == "hang" {
		s.hanging <- r.Header.Get("Idempotency-Key")
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	if faulty {
		reply.StatusCode, _ = strconv.Atoi(parts[1])
		reply.Header.Set("Retry-After", "60")
	}
	return reply, nil
}

// log tells each call's time and query, and the keys as letters in the order of their first use.
func (s *service) log() (calls, keys string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	letters := map[string]rune{"": '-'}
	for _, c := range s.calls {
		letters[c.key] = cmp.Or(letters[c.key], 'a'+rune(len(letters)-1))
		calls, keys = calls+"; "+strings.TrimSpace(since(c.at)+" "+c.query), keys+string(letters[c.key])
	}
	return strings.TrimPrefix(calls, "; "), keys
}

// stories are workflows that need nothing from outside, each with what a run of it does.
// Every run that waits is also taken through a restart.
type stories map[string]struct{ nodes, story string }

func (s stories) run(t *testing.T) {
	all := cases{}
	for name, c := range s {
		all[name] = func(w *world) {
			id := w.play(c.nodes)
			if !w.run(id).Ended() {
				w.restart(0)
			}
			w.advance(20 * day)
			if w.expect(id, c.story); w.run(id).Status != view.Failed {
				w.tidy()
			}
			w.equal(w.waits(""), "[]")
		}
	}
	all.run(t)
}

// pieceFirst, followed by the name of the next node, starts a workflow that uses [mebibytes].
const pieceFirst = `piece: set, with: {replace: true, values: "{{ 'x'.repeat(16 << 10) }}"}, next: `

// mebibytes is a template for a long text. It is joined without JavaScript, which a slow machine would run out of time in.
func mebibytes(n int) string { return `"` + strings.Repeat("{{ $('piece') }}", n*64) + `"` }
