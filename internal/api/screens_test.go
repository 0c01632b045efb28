package api_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// paged reads a list one entry at a time, and joins one member of each.
func (s *server) paged(request, member string) string {
	s.Helper()
	var all []string
	for cursor := ""; cursor != "null"; {
		page := s.api(200, request+"&limit=1&cursor="+url.QueryEscape(cursor), "")
		if page.at("items") != "[]" {
			all = append(all, page.at("items.0."+member))
		}
		cursor = page.at("next")
	}
	return strings.Join(all, " ")
}

func (s *server) lists(request, member string, want ...string) {
	s.Helper()
	if got := s.paged(request, member); got != strings.Join(want, " ") {
		s.Errorf("%s lists %q, and not %q", request, got, want)
	}
}

func (s *server) startWith(name, input string) string {
	s.Helper()
	id := s.api(201, "POST /workflows/"+name+"/runs", `{"input": `+input+`}`).at("id")
	s.advance("0")
	return id
}

func TestRunsByIDAndParent(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.save("child", "{name: A, type: wait, with: {duration: 1d}}")
		s.save("w", "{name: A, type: call, with: {workflow: child}}")
		first, second, third := s.start("w"), s.start("w"), s.start("w")
		s.lists("GET /runs?parent="+second, "parent", second)
		s.lists("GET /runs?parent="+strings.ToUpper(second)+"&status=waiting", "parent", second)
		s.save("sender", "{name: A, type: call, with: {workflow: child, wait: false}}")
		sender := s.start("sender")
		s.lists("GET /runs?parent="+sender, "detached", "true")
		s.lists("GET /runs?id="+first+"&id="+third+"&id="+first+"&id=none", "id", third, first)
		s.lists("GET /runs?id=none", "id")
		s.api(201, "POST /operations", fmt.Sprintf(`{"action": "cancel", "filter": {"id": [%q, %q]}}`, first, third))
		s.advance("0")
		s.lists("GET /runs?workflow=w&status=waiting", "id", second)
	})
}

func TestFailuresAreGrouped(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.save("child", "{name: Stop, type: fail, with: {message: no ink}}")
		s.save("w", "{name: Print, type: call, with: {workflow: child}}")
		s.start("child")
		s.start("w")
		s.api(204, "DELETE /workflows/w", "")
		s.has(s.api(200, "GET /failures", ""), "partial", "false", "groups.0.node", "Stop", "groups.0.count", "2", "groups.0.message", "no ink",
			"groups.1.workflow", "w", "groups.1.node", "Print", "groups.1.count", "1")
		s.has(s.api(200, "GET /failures?workflow=w", ""), "groups.0.node", "Print")
		s.has(s.api(200, "GET /stats/workflows", ""), "items", `["child","w"]`)
	})
}

func TestWaitsByDeadline(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.save("w", `{name: A, type: wait, with: {until: "{{ at }}"}}`)
		var runs []string
		for _, day := range []int{3, 2, 2, 1, 4} {
			runs = append(runs, s.startWith("w", fmt.Sprintf(`{"at": "2040-01-0%dT00:00:00Z"}`, day)))
		}
		tied := strings.Fields(s.paged("GET /waits?dueFrom=2040-01-02&dueBefore=2040-01-03", "run"))
		if len(tied) != 2 || tied[0] == tied[1] {
			s.Fatalf("the waits of one day are %q", tied)
		}
		s.lists("GET /waits?dueBefore=2040-01-04", "run", runs[3], tied[0], tied[1], runs[0])
		s.lists("GET /waits?dueFrom=2040-01-03", "run", runs[0], runs[4])
		s.has(s.api(200, "GET /forecast?from=2040-01-02&step=1d&buckets=3", ""), "counts", "[3,1,1]")
		s.api(422, "GET /waits?dueFrom=soon", "")
		s.api(422, "GET /waits?dueFrom=2040-01-03&cursor=7", "")
	})
}

func TestADeletedSignalReachesNoWait(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.save("w", "{name: A, type: wait, with: {duration: 1h}, next: B}", "{name: B, type: wait, with: {mode: event, eventKey: k}}")
		run := s.start("w")
		s.api(200, "POST /signals", `{"eventKey": "k"}`)
		id := s.api(200, "GET /signals", "").at("items.0.id")
		s.api(204, "DELETE /signals/"+id, "")
		s.api(404, "DELETE /signals/"+id, "")
		s.advance("2h")
		s.has(s.api(200, "GET /runs/"+run, ""), "status", "waiting")
	})
}

func TestLinesByBacklogAndIdleLimiters(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.save("w", `{name: A, type: pace, with: {interval: 1h, limiter: crm, key: "{{ who }}"}}`)
		s.save("idle", "{name: A, type: pace, with: {interval: 1h, limiter: books}, next: B}", "{name: B, type: pace, with: {interval: 1h, limiter: mail}}")
		for _, who := range "abbbcc" {
			s.startWith("w", fmt.Sprintf(`{"who": "%c"}`, who))
		}
		s.lists("GET /limiters/crm/lines?", "key", "b", "c", "a")
		s.lists("GET /limiters?idle=true", "name", "books", "crm", "mail")
		s.lists("GET /limiters?idle=false", "name", "crm")
	})
}

func TestAnOpenScopeIsWorking(t *testing.T) {
	s := newServer(t)
	s.save("w", "{name: Rounds, type: loop, with: {count: 2}, next: {body: Nap}}", "{name: Nap, type: wait, with: {duration: 1h}}")
	working := "GET /runs/" + s.start("w") + "/working"
	s.has(s.api(200, working, ""), "items", `["Rounds"]`)
	s.advance("2h")
	s.has(s.api(200, working, ""), "items", `[]`)
	s.api(404, "GET /runs/none/working", "")
}
