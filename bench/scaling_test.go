package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// These benchmarks each make one measurement of a fixed size: run them with -benchtime 1x.

func numbers(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func BenchmarkLoop(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			r := newRig(b, epoch, map[string]string{"loop": `
				{name: Each, type: loop, with: {items: "{{ list }}"}, next: {body: Step}},
				{name: Step, type: set, with: {values: {n: "{{ item }}"}}}`})
			for b.Loop() {
				r.finish(r.start("loop", map[string]any{"list": numbers(n)}))
			}
		})
	}
}

// written is how many bytes this process has written, where the system tells.
func written() float64 {
	counters, _ := os.ReadFile("/proc/self/io")
	if match := regexp.MustCompile(`wchar: (\d+)`).FindSubmatch(counters); match != nil {
		bytes, _ := strconv.ParseFloat(string(match[1]), 64)
		return bytes
	}
	return 0
}

// BenchmarkPolling compares the 2,000 rounds from round 100 with those from round 100,000. Each round is a commit.
func BenchmarkPolling(b *testing.B) {
	const rounds = 2000
	r := newRig(b, epoch, map[string]string{"poll": `
		{name: Poll, type: loop, with: {interval: 1s, stopWhen: ready}, next: {body: Step}},
		{name: Step, type: set, with: {values: {ready: false}}}`})
	id := r.start("poll", nil)
	at := 0
	for _, from := range []int{100, 100_000} {
		for ; at < from; at += 100 {
			r.advance(100 * time.Second)
		}
		began, bytes := time.Now(), written()
		r.advance(rounds * time.Second)
		at += rounds
		b.ReportMetric(float64(time.Since(began).Microseconds())/rounds, fmt.Sprint("µs/round@", from))
		b.ReportMetric((written()-bytes)/rounds, fmt.Sprint("B/round@", from))
		if steps := r.run(id).Steps; steps < at {
			b.Fatalf("there were %d steps in %d seconds, want one a second", steps, at)
		}
	}
}

const pacedItems = `
	{name: Split, type: split, with: {items: "{{ list }}"}, next: Pace},
	{name: Pace, type: pace, with: {interval: 5ms}}`

// BenchmarkPaceRate counts the releases in 30 seconds of real time from a full line that is set to 200 a second.
func BenchmarkPaceRate(b *testing.B) {
	const window = 30 * time.Second
	r := newRig(b, time.Time{}, map[string]string{"paced": pacedItems})
	steps, err := r.Steps(b.Context(), r.finish(r.start("paced", map[string]any{"list": numbers(6400)})).ID)
	r.check(err)
	// From the second release on: the first has had to wait for the line to fill.
	releases := steps[2:]
	count := 0
	for _, step := range releases {
		if step.At.Sub(releases[0].At) < window {
			count++
		}
	}
	b.ReportMetric(float64(count)/window.Seconds(), "releases/s")
}

// depths times one operation with 100 and with 100,000 in line.
// prepare makes a line of n, and returns the operation and a count of the items that have left the line.
func depths(b *testing.B, flows map[string]string, prepare func(r rig, n int) (operate func(), served func() int)) {
	b.Helper()
	const operations = 50
	for _, n := range []int{100, 100_000} {
		operate, served := prepare(newRig(b, epoch, flows), n)
		before := served()
		times := make([]time.Duration, operations)
		for i := range times {
			began := time.Now()
			operate()
			times[i] = time.Since(began)
		}
		if got := served() - before; got != operations {
			b.Fatalf("%d operations have served %d items", operations, got)
		}
		b.ReportMetric(float64(quantile(times, 0.5).Microseconds()), fmt.Sprint("µs@", n))
	}
}

func BenchmarkReleaseByDepth(b *testing.B) {
	depths(b, map[string]string{"paced": pacedItems}, func(r rig, n int) (func(), func() int) {
		id := r.start("paced", map[string]any{"list": numbers(n)})
		r.advance(0)
		return func() { r.advance(5 * time.Millisecond) }, func() int { return r.run(id).Steps }
	})
}

const filledQueue = `{name: Fill, type: queue.create, with: {queueId: q, elements: "{{ list }}"}, next: Close},
	{name: Close, type: queue.close, with: {queueId: q}}`

func BenchmarkTakeByDepth(b *testing.B) {
	depths(b, map[string]string{"fill": filledQueue, "take": `{name: Take, type: queue.wait, with: {queueId: q}}`}, func(r rig, n int) (func(), func() int) {
		r.finish(r.start("fill", map[string]any{"list": numbers(n)}))
		var last struct{ Element int }
		take := func() { r.check(json.Unmarshal(r.finish(r.start("take", nil)).Output, &last)) }
		take()
		return take, func() int { return last.Element }
	})
}

// BenchmarkConsumers sets eight runs that take from one queue against the bare store, which syncs one parked run at a time.
func BenchmarkConsumers(b *testing.B) {
	const elements, commits = 30_000, 3000
	r := newRig(b, time.Time{}, map[string]string{"fill": filledQueue, "consume": `
		{name: Take, type: queue.wait, with: {queueId: q}, next: {done: Take, closed: End}}, {name: End, type: set, with: {values: {}}}`})
	r.finish(r.start("fill", map[string]any{"list": numbers(elements)}))
	began := time.Now()
	var consumers []string
	for range 8 {
		consumers = append(consumers, r.start("consume", nil))
	}
	for _, id := range consumers {
		r.finish(id)
	}
	b.ReportMetric(perSecond(elements, began), "elements/s")

	single, err := (&session{ctx: b.Context(), dir: b.TempDir(), runs: commits}).ceiling(1)
	r.check(err)
	b.ReportMetric(single.park, "commits/s")
}
