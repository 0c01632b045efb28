package nodes_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

func TestQueueNodes(t *testing.T) {
	take := node.Request{Take: &node.Take{Queue: "q"}}
	steps := []step{
		{
			node: `queue.create: {queueId: q, elements: "{{ rows }}", capacity: 3}`,
			want: asks(node.Request{Queue: &node.QueueOp{Queue: "q", Action: node.QueueCreate, Elements: itemList(`[1,2,3]`), Capacity: 3}}),
		},
		{node: `queue.create: {elements: "{{ rows }}", capacity: 2}`, fails: node.ErrInvalidArg},
		{node: `queue.create: {queueId: "{{ none }}"}`, fails: node.ErrInvalidArg},
		{node: `queue.enqueue: {queueId: q}`, want: asks(node.Request{Put: &node.Put{Queue: "q", Element: node.Item(order)}})},
		{
			node: `queue.enqueue: {queueId: q, element: "{{ none }}", timeout: 0}`,
			want: node.Wait{Until: monday, For: node.Request{Put: &node.Put{Queue: "q", Element: node.Item(`null`)}}},
		},
		{node: `queue.wait: {queueId: q, timeoutMs: 0}`, want: asks(take)},
		{node: `queue.wait: {queueId: q, timeoutMs: 100}`, want: node.Wait{Until: monday.Add(100 * time.Millisecond), For: take}},
		{node: `queue.wait: {queueId: q}`, outcomes: endsBy(node.Closed, ""), want: leaves(node.Closed, order)},
	}
	for _, action := range []string{"dequeue", "peek", "close", "clear", "delete"} {
		steps = append(steps, step{node: "queue." + action + ": {queueId: q}", want: asks(node.Request{Queue: &node.QueueOp{Queue: "q", Action: action}})})
	}
	runSteps(t, steps)
}

func TestAQueueWithoutANameGetsANewOne(t *testing.T) {
	bound, c := arrive(t, `queue.create: {}`, order)
	seen := map[string]bool{}
	for range 2 {
		result, err := bound.Run(c)
		wait, ok := result.(node.Wait)
		if !ok || uuid.Validate(wait.For.Queue.Queue) != nil || seen[wait.For.Queue.Queue] {
			t.Fatalf("got %s, %v; want a new UUID", describeResult(result), err)
		}
		seen[wait.For.Queue.Queue] = true
	}
}

func TestPacing(t *testing.T) {
	turn := func(pace node.Pace) node.Wait {
		return node.Wait{For: node.Request{Pace: &pace}, State: rawjson.Marshal(pace)}
	}
	const own = `pace: {interval: 1, key: "{{ id }}"}`
	ownTurn := turn(node.Pace{Line: node.Line{Workflow: "shop", Node: "N", Key: "7"}, Interval: time.Second, Overflow: node.OverflowBypass})
	released := node.Emit{Output: node.Done, Items: []node.Item{node.Item(order)}, Mark: ownTurn.State}
	runSteps(t, []step{
		{node: own, want: ownTurn},
		{
			node: `pace: {interval: 1, limiter: api, maxSize: 5, overflow: dropoldest}`,
			want: turn(node.Pace{Line: node.Line{Limiter: "api"}, Interval: time.Second, MaxSize: 5, Overflow: node.OverflowDropOldest}),
		},
		{node: own, outcomes: endsBy(node.TimedOut, ""), want: released},
		{node: own, outcomes: endsBy(node.Done, ""), want: released},
		{node: own, outcomes: endsBy(node.Overflow, ""), want: leaves(node.Overflow, order)},
		{node: own, outcomes: endsBy(node.Cancelled, ""), want: leaves(node.Cancelled, order)},
		{node: `pace.control: {limiter: api, action: "{{ 'hold' }}"}`, fails: node.ErrInvalidArg},
		{
			node: `pace.control: {limiter: api, key: a, action: hold, duration: 1m}`,
			want: asks(node.Request{Control: &node.Control{Line: node.Line{Limiter: "api", Key: "a"}, Action: node.ControlHold, Duration: time.Minute}}),
		},
	})
}

func TestBuffers(t *testing.T) {
	const buffer = `buffer: {key: "{{ id }}", quiet: 0, maxWait: 1m, maxItems: 3, keep: last}`
	gathers := func(seal bool) node.Wait {
		gather := node.Gather{
			Line:  node.Line{Workflow: "shop", Node: "N", Key: "7"},
			Quiet: new(time.Duration), MaxWait: new(time.Minute), MaxItems: 3, KeepLast: true,
		}
		state := rawjson.Marshal(gather)
		gather.Item, gather.Seal = node.Item(order), seal
		return node.Wait{For: node.Request{Gather: &gather}, State: state}
	}
	runSteps(t, []step{
		{node: buffer, want: gathers(false)},
		{node: buffer, outcomes: endsBy(node.TimedOut, ""), want: gathers(true)},
		{node: buffer, outcomes: append(endsBy(node.TimedOut, ""), endsBy(node.Done, `{"items":[1]}`)...), want: leaves(node.Done, `{"items":[1]}`)},
		{node: buffer, outcomes: endsBy(node.Merged, ""), want: leaves(node.Merged, order)},
	})
}

func TestScheduleAndConsumeTriggers(t *testing.T) {
	for text, want := range map[string]node.Trigger{
		`schedule: {cron: 0 12 * * *}`:        {Schedule: &node.Schedule{Cron: "0 12 * * *", Zone: "Europe/Berlin"}},
		`schedule: {every: 1h, missed: skip}`: {Schedule: &node.Schedule{Every: time.Hour, Zone: "Europe/Berlin", Skip: true}},
		`queue.consume: {queueId: q, batchSize: 5, maxWait: 1m}`: {Consume: &node.Consume{
			Queue: "q", Concurrency: 1, MaxAttempts: 10, BatchSize: 5, MaxWait: new(time.Minute),
			Retry: node.Backoff{Interval: 10 * time.Second, Factor: 2},
		}},
	} {
		bound, c := arrive(t, text, order)
		if got, err := bound.Trigger(c); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %s, %v; want %s", text, rawjson.Marshal(got), err, rawjson.Marshal(want))
		}
		runSteps(t, []step{{node: text, want: leaves(node.Done, order)}})
	}

	bound, c := arrive(t, `schedule: {cron: "{{ variables.cron }}"}`, order)
	c.Variables = node.Item(`{"cron":"at noon"}`)
	if _, err := bound.Trigger(c); !errors.Is(err, node.ErrInvalidArg) {
		t.Errorf("a bad cron line from a variable: got %v; want an ErrInvalidArg", err)
	}
}
