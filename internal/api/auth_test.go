package api_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/bide/bide"
	"github.com/bide/bide/bidetest"
)

func TestEveryOperationNeedsItsToken(t *testing.T) {
	s := newServer(t)
	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(s.api(200, "GET /openapi.json", "").body), &document); err != nil || len(document.Paths) == 0 {
		t.Fatalf("no paths: %v", err)
	}
	parameter := regexp.MustCompile(`\{\w+\}`)
	for pattern, methods := range document.Paths {
		for method := range methods {
			request := strings.ToUpper(method) + " /api/v1" + parameter.ReplaceAllString(pattern, "x")
			s.send(401, request, "")
			if method != "get" && pattern != "/validate" {
				s.send(403, request, "", bearer(readToken)...)
			}
		}
	}
	for header, status := range map[string]int{
		"Bearer " + token: 200, "bearer " + token: 200, "Bearer " + readToken: 200,
		"": 401, "Bearer": 401, "Bearer " + token + "x": 401, "Basic " + token: 401, token: 401,
	} {
		s.send(status, "GET /api/v1/stats", "", "Authorization", header)
		s.send(status, "GET /metrics", "", "Authorization", header)
	}
}

func TestWithoutATokenTheAPIIsShut(t *testing.T) {
	listener := httptest.NewServer(bidetest.Open(t, bide.Options{}).Handler())
	defer listener.Close()
	s := &server{T: t, url: listener.URL}
	s.send(401, "GET /api/v1/stats", "", bearer("")...)
	s.send(200, "GET /healthz", "")
}

func TestPublicSideServesNothingPrivate(t *testing.T) {
	s := newServer(t)
	s.save("hook", "{name: A, type: webhook, with: {path: in, auth: none}}")
	listener := httptest.NewServer(s.engine.PublicHandler())
	defer listener.Close()
	s.url = listener.URL
	for request, status := range map[string]int{
		"POST /hooks/in": 202, "GET /healthz": 200,
		"GET /api/v1/runs": 404, "GET /metrics": 404, "GET /": 404, "GET /hooks/../api/v1/runs": 404,
	} {
		s.send(status, request, "", bearer(token)...)
	}
}

func TestCopiedLinksStayHidden(t *testing.T) {
	s := newServer(t)
	s.save("spread",
		"{name: Ask, type: wait, with: {mode: event}, next: {notify: [Say, Copy, Listen, Tell, Queue, Pace, Call]}}",
		`{name: Say, type: log, with: {message: "at {{ resumeUrl }}"}}`,
		`{name: Copy, type: set, with: {values: {url: "{{ encodeURIComponent(resumeUrl) }}", json: "{{ JSON.stringify(item) }}", loud: "{{ resumeUrl.toUpperCase() }}"}}}`,
		`{name: Listen, type: wait, with: {mode: event, eventKey: "{{ resumeUrl }}"}}`,
		`{name: Tell, type: signal, with: {eventKey: told, payload: "{{ item }}"}}`,
		`{name: Queue, type: queue.create, with: {queueId: "{{ resumeUrl }}"}}`,
		`{name: Pace, type: pace, with: {interval: 1h, limiter: "{{ resumeUrl }}"}, next: Put}`,
		`{name: Put, type: queue.enqueue, with: {queueId: later}}`,
		`{name: Call, type: call, with: {workflow: broken, wait: false}}`)
	s.save("broken", `{name: Fail, type: fail, with: {message: "no {{ resumeUrl }}"}}`)
	s.api(200, "PUT /queues/later", "")
	s.api(204, "POST /limiters/later/hold", `{"duration": "1h"}`)
	run := s.start("spread")
	link := s.api(200, "GET /waits?run="+run, "").at("items.0.resumeUrl")
	signature := strings.ToLower(path.Base(link)[:24])
	shows := func(text string) bool { return strings.Contains(strings.ToLower(text), signature) }

	for _, list := range []string{"/runs", "/runs/" + run + "/steps", "/waits", "/signals", "/queues?limit=1", "/queues/later/elements", "/limiters?limit=1"} {
		if !shows(s.api(200, "GET "+list, "").body) {
			t.Errorf("%s has no link to hide", list)
		}
		r := s.send(200, "GET /api/v1"+list, "", bearer(readToken)...)
		if cursor, _ := base64.RawURLEncoding.DecodeString(r.at("next")); shows(r.body) || shows(string(cursor)) {
			t.Errorf("%s shows the link: %s", list, r.body)
		}
	}
	s.has(s.send(200, "GET /api/v1/waits", "", bearer(readToken)...), "items.0.node", "Ask", "items.0.resumeUrl", "")
	// Go's client asks for gzip, which no filter on the reply could look into.
	if metrics := s.send(200, "GET /metrics", "", bearer(readToken)...).body; shows(metrics) || !strings.Contains(metrics, "/resume/***") {
		t.Errorf("the metrics do not mask the link:\n%s", metrics)
	}
	if log, err := os.ReadFile(s.logFile); err != nil || shows(string(log)) || strings.Count(string(log), "/resume/***") != 2 {
		t.Errorf("the log does not mask the link (%v):\n%s", err, log)
	}
}
