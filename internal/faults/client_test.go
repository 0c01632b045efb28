//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/internal/view"
)

// manualClock is the setting of the servers whose time a test moves.
const manualClock = "BIDE_CLOCK=2027-01-04T09:00:00Z"

var client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

// reply has the status 0 if there was none, and then the cause as its body.
type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) String() string { return fmt.Sprintf("%d %.400s", r.status, r.body) }

func (r reply) ok() bool { return r.status/100 == 2 }

func (r reply) saysTryAgain() bool {
	return (r.status == http.StatusServiceUnavailable || r.status == http.StatusTooManyRequests) && r.header.Get("Retry-After") != ""
}

// send makes a request such as "GET /healthz", with headers as names and values. Any goroutine may call it.
func (s *server) send(line, body string, headers ...string) reply {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

// api is send below /api/v1.
func (s *server) api(line, body string, headers ...string) reply {
	return s.send(strings.Replace(line, " ", " /api/v1", 1), body, headers...)
}

func (s *server) must(line, body string, headers ...string) reply {
	s.t.Helper()
	r := s.api(line, body, headers...)
	if !r.ok() {
		s.t.Fatalf("%.100s: %s", line, r)
	}
	return r
}

func fetch[T any](s *server, line, body string, headers ...string) (value T) {
	s.t.Helper()
	check(s.t, json.Unmarshal([]byte(s.must(line, body, headers...).body), &value))
	return value
}

// list reads every page of a list.
func list[T any](s *server, path string, filters ...string) (items []T) {
	s.t.Helper()
	for cursor := ""; ; {
		query := strings.Join(slices.Concat(filters, []string{"limit=1000", "cursor=" + cursor}), "&")
		page := fetch[view.Page[T]](s, "GET "+path+"?"+query, "")
		if items, cursor = append(items, page.Items...), page.Next; cursor == "" {
			return items
		}
	}
}

// workflow is the file of a workflow whose nodes are YAML maps without their braces.
func workflow(name string, nodes ...string) string {
	return fmt.Sprintf("name: %s\nnodes:\n- {%s}\n", name, strings.Join(nodes, "}\n- {"))
}

func (s *server) put(name, file string) reply {
	return s.api("PUT /workflows/"+name, file, "Content-Type", "application/yaml")
}

func (s *server) save(name string, nodes ...string) {
	s.t.Helper()
	if r := s.put(name, workflow(name, nodes...)); !r.ok() {
		s.t.Fatalf("saving %s: %s", name, r)
	}
}

func (s *server) tryStart(workflow, input string) reply {
	return s.api("POST /workflows/"+workflow+"/runs", `{"input":`+input+`}`)
}

func (s *server) start(workflow, input string, headers ...string) (id string) {
	s.t.Helper()
	return fetch[view.Run](s, "POST /workflows/"+workflow+"/runs", `{"input":`+input+`}`, headers...).ID
}

func (s *server) run(id string) view.Run {
	s.t.Helper()
	return fetch[view.Run](s, "GET /runs/"+id, "")
}

func (s *server) await(id string) (run view.Run) {
	s.t.Helper()
	eventually(s.t, patience, "the run ends", func() bool {
		run = s.run(id)
		return run.Ended()
	})
	return run
}

// counts is empty while the server cannot say.
func (s *server) counts() view.RunCounts {
	var stats view.Stats
	if r := s.api("GET /stats", ""); r.ok() {
		check(s.t, json.Unmarshal([]byte(r.body), &stats))
	}
	return stats.Runs
}

// awaitSuccesses waits until there are just that many runs, all of which have succeeded.
func (s *server) awaitSuccesses(n int, within time.Duration) {
	s.t.Helper()
	eventually(s.t, within, fmt.Sprintf("%d runs succeed, and there are no others", n), func() bool {
		return s.counts() == view.RunCounts{Succeeded: int64(n)}
	})
}

func (s *server) advance(by string) {
	s.t.Helper()
	s.must("POST /clock", `{"advance":"`+by+`"}`)
}

func (s *server) health() int { return s.send("GET /healthz", "").status }

func (s *server) awaitUnhealthy(cause string) {
	s.t.Helper()
	eventually(s.t, patience, "the health check says: "+cause, func() bool {
		r := s.send("GET /healthz", "")
		return r.status == http.StatusServiceUnavailable && strings.Contains(r.body, cause)
	})
}

// elements lists the JSON of a queue's elements.
func (s *server) elements(queue string) (texts []string) {
	s.t.Helper()
	for _, e := range list[view.Element](s, "/queues/"+queue+"/elements") {
		texts = append(texts, string(e.Element))
	}
	return texts
}

// wantEachOnce checks that the queue "out" holds the numbers below n, and nothing else.
func (s *server) wantEachOnce(n int) {
	s.t.Helper()
	got := s.elements("out")
	for i := range n {
		if !slices.Contains(got, fmt.Sprint(i)) {
			s.t.Errorf("%d is lost", i)
		}
	}
	if len(got) != n {
		s.t.Errorf("there are %d elements instead of %d: %v", len(got), n, got)
	}
}

// service is what http nodes call. It holds each call until the test answers it.
type service struct {
	t     *testing.T
	url   string
	calls chan call
}

type call struct {
	key    string
	answer chan<- string
}

func newService(t *testing.T) *service {
	s := &service{t: t, calls: make(chan call, 100)}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := make(chan string, 1)
		s.calls <- call{r.Header.Get("Idempotency-Key"), answer}
		select {
		case text := <-answer:
			_, _ = io.WriteString(w, text) // the caller may have died
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(listening.Close)
	s.url = listening.URL
	return s
}

func (s *service) next(within time.Duration) (c call) {
	s.t.Helper()
	select {
	case c = <-s.calls:
	case <-time.After(within):
		s.t.Fatalf("there was no call within %s", within)
	}
	return c
}

// repeatOf waits for a call to be made again.
func (s *service) repeatOf(first call) call {
	s.t.Helper()
	again := s.next(takeover)
	if again.key != first.key || again.key == "" {
		s.t.Errorf("the idempotency key was %q and is now %q", first.key, again.key)
	}
	return again
}

// together makes n requests at once.
func together(n int, request func(i int) reply) []reply {
	replies := make([]reply, n)
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() { replies[i] = request(i) })
	}
	all.Wait()
	return replies
}
