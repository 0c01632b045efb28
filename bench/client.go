package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const clients = 64

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: time.Minute}

// The workflows wait, and then take one step: inside Bide, or a call to the address in the item.
const (
	timerWait = `{name: Wait, type: wait, with: {until: "{{ due }}"}, next: Step}`
	eventWait = `{name: Wait, type: wait, with: {mode: event, eventKey: "{{ key }}"}, next: Step}`
	setStep   = `{name: Step, type: set, with: {values: {mark: "{{ id }}"}}}`
	callStep  = `{name: Step, type: http, with: {url: "{{ url }}", allowPrivate: true}}`
)

var workflows = map[string]string{
	"timer": timerWait + ", " + setStep, "event": eventWait + ", " + setStep,
	"timer-call": timerWait + ", " + callStep, "event-call": eventWait + ", " + callStep,
	"pause": `{name: Wait, type: wait, with: {duration: 1ms}, next: Step}, ` + setStep,
}

func source(name, nodes string) string {
	return fmt.Sprintf("{name: %s, nodes: [%s]}", name, strings.Join(strings.Fields(nodes), " "))
}

func (s *server) saveWorkflows() error {
	for name, nodes := range workflows {
		if _, err := s.request("PUT", "/api/v1/workflows/"+name, source(name, nodes)); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+cmp.Or(s.clientToken, token))
	if request.Header.Set("Content-Type", "application/json"); method == "PUT" {
		request.Header.Set("Content-Type", "application/yaml")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, err
}

// item is the input of any of the workflows, and the payload of a signal.
type item struct {
	ID  string    `json:"id"`
	Key string    `json:"key,omitempty"`
	Due time.Time `json:"due,omitzero"`
	URL string    `json:"url,omitempty"`
}

func (s *server) post(path string, body any) ([]byte, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return s.request("POST", "/api/v1"+path, string(text))
}

func (s *server) startRun(workflow string, input item) (id string, err error) {
	reply, err := s.post("/workflows/"+workflow+"/runs", map[string]item{"input": input})
	if err != nil {
		return "", err
	}
	var started struct{ ID string }
	err = json.Unmarshal(reply, &started)
	return started.ID, err
}

func (s *server) signal(key string, payload item) error {
	_, err := s.post("/signals", map[string]any{"eventKey": key, "payload": payload})
	return err
}

// flood does something n times, from many clients at once, and returns how many times a second.
func flood(what string, n int, do func(i int) error) (float64, error) {
	return floodServers(1, what, n, do)
}

// floodServers is flood with as many clients for each of some servers. Those of server k do the i for which i % servers is k.
func floodServers(servers int, what string, n int, do func(i int) error) (float64, error) {
	var group errgroup.Group
	done := make([]atomic.Int64, servers)
	began := time.Now()
	for c := range servers * clients {
		server := c % servers
		next := func() int { return (int(done[server].Add(1))-1)*servers + server }
		group.Go(func() error {
			for i := next(); i < n; i = next() {
				if what != "" && i%max(n/5, 1) == 0 {
					progress("%s: %d of %d", what, i, n)
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return perSecond(n, began), err
}

// park starts n runs, spread over the servers. A run waits until due or, without one, on the key or else on its id.
func park(servers []*server, n int, due time.Time, key string) (float64, error) {
	return floodServers(len(servers), "parking", n, func(i int) error {
		workflow, input := "timer", item{ID: strconv.Itoa(i), Due: due}
		if due.IsZero() {
			workflow, input.Key = "event", cmp.Or(key, input.ID)
		}
		_, err := servers[i%len(servers)].startRun(workflow, input)
		return err
	})
}

func (s *server) succeeded() (int, error) {
	reply, err := s.request("GET", "/api/v1/stats", "")
	if err != nil {
		return 0, err
	}
	var stats struct {
		Runs struct{ Succeeded, Failed int }
	}
	if err = json.Unmarshal(reply, &stats); stats.Runs.Failed > 0 {
		err = fmt.Errorf("%d runs have failed", stats.Runs.Failed)
	}
	return stats.Runs.Succeeded, err
}

// awaitAll waits until n runs have succeeded.
func (s *server) awaitAll(n int) error {
	for ; ; time.Sleep(10 * time.Millisecond) {
		if done, err := s.succeeded(); done >= n || err != nil {
			return err
		}
	}
}

func (s *server) await(id string) error {
	for ; ; time.Sleep(2 * time.Millisecond) {
		if reply, err := s.request("GET", "/api/v1/runs/"+id, ""); err != nil || bytes.Contains(reply, []byte(`"succeeded"`)) {
			return err
		}
	}
}

// metric reads one of the server's metrics.
func (s *server) metric(name string) (float64, error) {
	page, err := s.request("GET", "/metrics", "")
	if err != nil {
		return 0, err
	}
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(page)
	if line == nil {
		return 0, fmt.Errorf("the server has no metric %s", name)
	}
	return strconv.ParseFloat(string(line[1]), 64)
}
