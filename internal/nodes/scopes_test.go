package nodes_test

import (
	"testing"
	"time"

	"github.com/bide/bide/node"
)

func TestLoops(t *testing.T) {
	noPause := node.Backoff{Factor: 1}
	runSteps(t, []step{
		{node: `loop: {}`, want: node.Scope{Rounds: node.Endless, Concurrency: 1, Pause: noPause}},
		{node: `loop: {count: 0}`, want: node.Scope{Concurrency: 1, Pause: noPause, Collect: true}},
		{node: `loop: {items: []}`, want: node.Scope{Items: []node.Item{}, Concurrency: 1, Pause: noPause, Collect: true}},
		{node: `loop: {items: "{{ rows }}", collect: false}`, want: node.Scope{Rounds: 3, Items: itemList(`[1,2,3]`), Concurrency: 1, Pause: noPause}},
		{
			node: `loop: {items: "{{ rows }}", batchSize: 2, concurrency: 4}`,
			want: node.Scope{Rounds: 2, Items: itemList(`[[1,2],[3]]`), Concurrency: 4, Pause: noPause, Collect: true},
		},
		{
			node: `loop: {count: 5, stopWhen: ready, interval: 10, backoff: 2, maxInterval: 1m, timeout: 1h}`,
			want: node.Scope{
				Rounds: 5, Concurrency: 1, StopWhen: true, Until: monday.Add(time.Hour),
				Pause: node.Backoff{Interval: 10 * time.Second, Factor: 2, Max: time.Minute},
			},
		},
		{node: `loop: {interval: 10, maxInterval: 0}`, want: node.Scope{Rounds: node.Endless, Concurrency: 1, Pause: noPause}},
		{node: `loop: {items: "{{ item.missing }}"}`, fails: node.ErrInvalidArg},
		{node: `loop: {count: "{{ none }}"}`, fails: node.ErrInvalidArg},
		{node: `loop: {count: "{{ item.missing }}"}`, fails: node.ErrInvalidArg},
		{node: `loop: {items: "{{ id }}"}`, fails: node.ErrInvalidArg},
		{node: `break: {}`, want: node.Break{}},
	})
}

func TestStopWhenSeesOnlyTheResult(t *testing.T) {
	for result, want := range map[string]bool{`{"ready":true}`: true, `{"ready":0}`: false} {
		bound, c := arrive(t, `loop: {items: "{{ rows }}", stopWhen: ready}`, result)
		if got, err := bound.Stops(c); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", result, got, err, want)
		}
	}
}

func TestOtherScopes(t *testing.T) {
	inAnHour := monday.Add(time.Hour)
	runSteps(t, []step{
		{node: `attempt: {timeout: 1h}`, want: node.Scope{Rounds: 1, Catch: true, Until: inAnHour}},
		{node: `parallel: {}`, want: node.Scope{PerWire: true, Collect: true}},
		{node: `parallel: {mode: first, timeout: 1h}`, want: node.Scope{PerWire: true, First: true, Until: inAnHour}},
		{
			node: `call: {workflow: child, timeout: 1h}`,
			want: node.Wait{Until: inAnHour, For: node.Request{Start: &node.Start{Workflow: "child", Input: node.Item(order), Wait: true}}},
		},
		{node: `call: {workflow: child, input: 1, wait: false}`, want: asks(node.Request{Start: &node.Start{Workflow: "child", Input: node.Item(`1`)}})},
		{node: `call: {workflow: child}`, outcomes: endsBy(node.Done, `null`), want: leaves(node.Done, `null`)},
		{node: `lock: {key: k, timeout: 0}`, want: node.Wait{Until: monday, For: node.Request{Acquire: &node.Acquire{Key: "k", Limit: 1}}}},
		{node: `lock: {key: k, timeout: 1h}`, outcomes: endsBy(node.Done, ""), want: node.Scope{Rounds: 1}},
		{node: `lock: {key: k, timeout: 1h}`, outcomes: endsBy(node.TimedOut, ""), want: leaves(node.TimedOut, order)},
	})
}
