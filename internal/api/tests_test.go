package api_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/node"
)

// play tests a workflow. more are further members of the request.
func (s *server) play(source, scenario string, more ...string) reply {
	s.Helper()
	members := append([]string{fmt.Sprintf(`"source": %q, "scenario": %s`, source, scenario)}, more...)
	return s.api(200, "POST /tests", "{"+strings.Join(members, ", ")+"}")
}

func script(entries ...string) string {
	return `{"script": [` + strings.Join(append([]string{`{"start": {}}`}, entries...), ", ") + "]}"
}

func TestASandboxPlaysWaitsOnItsOwnClock(t *testing.T) {
	s := newServer(t)
	source := workflow("draft",
		"{name: Tick, type: schedule, with: {every: 1m}, next: Month}",
		"{name: Month, type: wait, with: {duration: 30 days}, next: Paid}",
		`{name: Paid, type: wait, with: {mode: event, eventKey: "paid:{{ $run.id }}"}, next: Ask}`,
		"{name: Ask, type: approval, with: {message: Ship?, choices: [ship], timeout: 1h}, next: {ship: End, timed_out: End, cancelled: End}}",
		"{name: End, type: log}")
	skip, pay := `{"skip": {"wait": "Month"}}`, `{"signal": {"wait": "Paid", "payload": {"n": 1}}}`
	before := s.api(200, "GET /stats", "").body

	s.has(s.play(source, script(skip)), "now", "2027-02-03T09:00:00.000Z", "runs.0.waits.0.node", "Paid", "runCount", "1")
	s.has(s.play(source, script(skip, pay, `{"answer": {"approval": "Ask", "choice": "ship"}}`)), "runs.0.run.output.choice", "ship", "entries", "4")
	s.has(s.play(source, script(skip, pay, `{"skip": {"wait": "Ask"}}`)), "runs.0.run.output.timed_out", "true")
	s.has(s.play(source, script(skip, pay, `{"cancelWait": {"wait": "Ask"}}`)), "runs.0.run.output.cancelled", "true")
	s.has(s.play(source, script(pay)), "entries", "1", "stopped", `"Paid" has no open wait for a signal`)
	s.has(s.play(source, script(skip, `{"skip": {"wait": "Gone"}}`)), "entries", "2", "runs.0.waits.0.node", "Paid")

	s.api(404, "GET /workflows/draft", "")
	if after := s.api(200, "GET /stats", "").body; after != before {
		t.Errorf("the server's own counts went from %s to %s", before, after)
	}
	s.api(422, "POST /tests", `{"source": "name: x", "scenario": {}}`)
	s.send(403, "POST /api/v1/tests", `{"source": ""}`, bearer(readToken)...)
}

func TestASandboxAsksForRepliesAndCallsOnlyWhenAsked(t *testing.T) {
	var calls atomic.Int32
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = fmt.Fprint(w, r.Header.Get("Authorization") == "shop-secret", " ", r.Header.Get("Authorization"))
	}))
	defer outside.Close()
	s := newServer(t)
	source := workflow("draft", "{name: Each, type: loop, with: {items: [a, b], concurrency: 2}, next: {body: Get}}",
		fmt.Sprintf(`{name: Get, type: http, with: {url: "%s/{{ item }}", headers: {Authorization: "{{ secrets.SHOP }}"}}}`, outside.URL))

	asked := s.play(source, script())
	s.has(asked, "calls.0.pending", "true", "calls.1.pending", "true", "calls.1.when.url", outside.URL+"/b",
		"calls.0.sent.headers.authorization", "placeholder-for-SHOP")
	replying := func(replies ...string) string {
		return `{"input": {}, "replies": {"Get": [` + strings.Join(replies, ", ") + "]}}"
	}
	toB := `{"when": ` + asked.at("calls.1.when") + `, "body": "canned"}`
	s.has(s.play(source, replying(toB)), "calls.0.when.url", outside.URL+"/a", "calls.1.pending", "false")
	if calls.Load() != 0 {
		t.Fatal("a call went out unasked")
	}

	made := s.play(source, script(), `"realCall": {"node": "Get", "when": `+asked.at("calls.0.when")+"}")
	s.has(made, "recorded.output.body", "true ***", "calls.0.when.url", outside.URL+"/b")
	s.has(s.play(source, replying(toB, strings.Replace(made.at("recorded"), "{", `{"when": `+asked.at("calls.0.when")+", ", 1))),
		"runs.0.run.status", "succeeded")
	if calls.Load() != 1 {
		t.Errorf("%d calls went out, and one was asked for", calls.Load())
	}
}

func TestARealCallKeepsToASecretsHosts(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the secret was sent") }))
	defer outside.Close()
	s := newServer(t)
	s.api(200, "PUT /secrets/STORED", `{"value": "a-stored-secret", "hosts": ["api.test"]}`)
	source := workflow("draft", fmt.Sprintf(`{name: Get, type: http, with: {url: %q, headers: {Key: "{{ secrets.STORED }}"}}}`, outside.URL))
	s.has(s.play(source, script(), `"realCall": {"node": "Get"}`), "recorded.failure.code", "ErrInvalidArg")
}

func TestASandboxHoldsEveryKindOfCall(t *testing.T) {
	own := node.Define(node.Def[struct{}]{Type: "charge", Call: func(context.Context, *node.Context, *struct{}) (node.Item, error) {
		t.Error("the program's own node was called")
		return nil, nil
	}})
	s := serverAt(t, storetest.SQLite(t), own)
	for _, fields := range []string{
		"type: charge",
		`type: http, with: {url: "{{ secrets.API_URL }}/a", timeout: 1ms}`,
		`type: sql, with: {database: "{{ secrets.DB }}", query: SELECT 1}`,
		`type: email, with: {server: "{{ secrets['SMTP'] }}", from: a@b.test, to: c@d.test, subject: Hi, text: Hi}`,
		`type: mqtt.publish, with: {broker: "{{ secrets.BROKER }}", topic: t, payload: p}`,
		`type: ai.chat, with: {model: m, baseUrl: "https://ai.test", apiKey: "{{ secrets.KEY }}", prompt: Hi}`,
	} {
		source := workflow("draft", "{name: Out, "+fields+"}")
		s.has(s.play(source, script()), "calls.0.pending", "true")
		s.has(s.play(source, `{"input": {}, "replies": {"Out": {"output": {"ok": 1}}}}`), "runs.0.run.status", "succeeded")
		s.has(s.play(source, `{"input": {}, "replies": {"Out": {"failure": {"code": "ErrHTTP", "message": "no"}}}}`), "runs.0.run.error.code", "ErrHTTP")
	}
}

func TestASandboxHasCopiesOfTheWorkflowsThatAreCalled(t *testing.T) {
	s := newServer(t)
	s.save("leaf", "{name: Put, type: queue.create, with: {queueId: made}}")
	s.save("child", "{name: On, type: call, with: {workflow: leaf}}")
	for _, name := range []string{"child", `"{{ 'chi' + 'ld' }}"`} {
		played := s.play(workflow("draft", "{name: Call, type: call, with: {workflow: "+name+"}}"), script())
		s.has(played, "runs.0.run.output.queueId", "made", "runs.2.run.workflow", "leaf")
	}
	s.save("leaf", "{name: Put, type: queue.create, with: {queueId: second}}")
	s.save("leaf", "{name: Put, type: queue.create, with: {queueId: third}}")
	pinned := workflow("draft", "{name: Call, type: call, with: {workflow: leaf, revision: 2}}")
	s.has(s.play(pinned, script()), "runs.0.run.output.queueId", "second")
	s.api(404, "GET /queues/made", "")
	s.has(s.api(200, "GET /workflows/leaf/callers", ""), "items", `["child"]`)
}

func TestASandboxHasEmptyCopiesOfTheQueuesThatAreNamed(t *testing.T) {
	s := newServer(t)
	s.api(200, "PUT /queues/jobs", `{"capacity": 1}`)
	s.api(200, "PUT /queues/other", `{}`)
	adding := workflow("draft", "{name: Add, type: queue.enqueue, with: {queueId: jobs}}")
	for range 2 { // the second would find no room, if the first had reached the server's queue
		s.has(s.play(adding, script()), "runs.0.run.status", "succeeded", "queues", `{"jobs":{"capacity":1}}`)
	}
	s.has(s.api(200, "GET /queues/jobs", ""), "length", "0")
	missing := workflow("draft", "{name: Add, type: queue.enqueue, with: {queueId: missing}}")
	s.has(s.play(missing, script()), "runs.0.run.error.code", "ErrNotFound")
}

func TestAPlayEndsWithItsRequest(t *testing.T) {
	s := newServer(t)
	endless := workflow("draft", "{name: Again, type: loop, with: {stopWhen: 'false'}, next: {body: Say}}", "{name: Say, type: set, with: {values: {}}}")
	// More than there are sandboxes, so that one which went on would leave none for the next.
	for range 5 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, _ = s.try(ctx, "POST /api/v1/tests", fmt.Sprintf(`{"source": %q, "scenario": {"input": {}}}`, endless), bearer(token)...)
		cancel()
	}
	s.has(s.play(workflow("draft", "{name: Say, type: log}"), script()), "runs.0.run.status", "succeeded")
}

func TestASeedGivesEachPlayTheSameRandomValues(t *testing.T) {
	s := newServer(t)
	source := workflow("draft", "{name: Twice, type: loop, with: {count: 2}, next: {body: Draw}}",
		`{name: Draw, type: set, with: {values: {id: "{{ crypto.randomUUID() }}"}}}`)
	results := func(seed string) reply {
		return reply{body: s.play(source, `{"input": {}, "seed": "`+seed+`"}`).at("runs.0.run.output.results")}
	}
	if first := results("a"); first.body != results("a").body || first.body == results("b").body || first.at("0") == first.at("1") {
		t.Errorf("the seed a gives %s, then %s, and b gives %s", first.body, results("a").body, results("b").body)
	}
}

func TestACaptureKeepsOneRequestAndStartsNothing(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.save("live", `{name: Hook, type: webhook, with: {path: "{a}/{b}/{c}/{d}", auth: none}}`)
		capture := s.api(201, "POST /captures", `{"type": "webhook", "with": {"path": "orders/{id}", "auth": {"bearer": "SHOP"}}}`)
		post, read := "POST "+strings.Replace(capture.at("path"), "{id}", "7", 1), "GET /captures/"+capture.at("id")
		headers := append(bearer("shop-secret"), "Content-Type", "application/json")

		s.send(401, post, "{}")
		if s.api(200, read, "").at("refused") == "" {
			s.Error("the refusal is not told")
		}
		s.send(413, post, `"`+strings.Repeat("x", 600<<10)+`"`, headers...)
		s.send(200, post, `{"n": 1}`, headers...)
		s.send(200, post, `{"n": 2}`, headers...)
		s.has(s.api(200, read, ""), "item.body.n", "1", "item.params.id", "7", "item.headers.authorization", "", "refused", "")
		s.has(s.api(200, "GET /runs", ""), "items", "[]")
		s.advance("15m")
		s.api(404, read, "")
		s.send(404, post, "{}", headers...)
		s.api(422, "POST /captures", `{"type": "log", "with": {}}`)
	})
}

func TestAPreviewIsWhatARunWouldGet(t *testing.T) {
	s := newServer(t)
	const data = `{"item": {"id": "a/b", "days": 2}, "outputs": {"Order": {"total": 12345678901234567890}}, "round": {"index": 3, "item": 1}, "timezone": "Asia/Tokyo"}`
	for _, c := range []struct{ nodeType, field, value, key, want string }{
		{"http", `"url"`, "https://x.test/{{ id }}", "value", "https://x.test/a%2Fb"},
		{"http", `"headers", "Key"`, "Bearer {{ secrets.SHOP }}", "value", "Bearer ***"},
		{"set", `"values", "total"`, "{{ $('Order').total }}", "value", "12345678901234567890"},
		{"choose", `"options", "0", "when"`, "$loop.index > days", "value", "true"},
		{"wait", `"duration"`, "{{ days }}d", "reading", "2 days"},
		{"wait", `"until"`, "{{ '2027-03-01 10:00' }}", "reading", "Mon 2027-03-01 10:00:00 JST"},
		{"wait", `"eventKey"`, "{{ item.none }}", "error", "it needs a value"},
		{"log", `"message"`, "{{ $('Other').id }}", "error", "not on this item's path"},
		{"log", `"message"`, "{{ secrets.SHOP }}", "error", "secrets are valid only"},
		{"log", `"nothing"`, "x", "error", "has no field"},
	} {
		got := s.api(200, "POST /previews", fmt.Sprintf(`{"type": %q, "field": [%s], "value": %q, "data": %s}`, c.nodeType, c.field, c.value, data))
		if !strings.Contains(got.at(c.key), c.want) {
			t.Errorf("%s gives %s, want %s as its %s", c.value, got.body, c.want, c.key)
		}
	}
}

func TestAFailedStopWhenShowsTheItemThatItSaw(t *testing.T) {
	s := newServer(t)
	s.save("poll", `{name: Poll, type: loop, with: {stopWhen: item.no.such}, next: {body: Get}}`, "{name: Get, type: set, with: {values: {state: busy}}}")
	s.has(s.settled(s.start("poll")), "error.node", "Poll", "error.item.state", "busy")
}
