package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

const (
	scrapeTimeout = 5 * time.Second
	// maxNamed bounds the queues and limiters that get a series, since a
	// workflow may make one for each run.
	maxNamed = 1000
)

// Source is the part of an engine that a scrape reads.
type Source interface {
	Types() *node.Registry
	RecheckWrites(context.Context) error
	Stats(context.Context) (view.Stats, error)
	Overdue(context.Context) (time.Duration, error)
	Queues(context.Context, view.Paging) (view.Page[view.Queue], error)
	Limiters(context.Context, view.Paging) (view.Page[view.Limiter], error)
	Sources(context.Context, view.Paging) (view.Page[view.Source], error)
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	storeUp      = describe("bide_store_up", "1 if the store answered this scrape, and writes to it are not failing.")
	runs         = describe("bide_runs", "Stored runs, by status.", "status")
	openWaits    = describe("bide_open_waits", "Open waits, by workflow and kind.", "workflow", "kind")
	overdue      = describe("bide_oldest_overdue_seconds", "Age of the oldest work that is due and not yet served.")
	queueLength  = describe("bide_queue_length", "Elements in a queue.", "queue")
	queueWaiters = describe("bide_queue_waiters", "Takers that wait on a queue.", "queue")
	lineDepth    = describe("bide_limiter_depth", "Items that wait in a limiter's lines.", "limiter")
	overflows    = describe("bide_limiter_overflows_total", "Items that found a line full, by what became of them.", "limiter", "overflow")
	sourceUp     = describe("bide_source_connected", "1 if a source whose triggers are on is connected.", "workflow", "node")
	skipped      = describe("bide_source_skipped_total", "Messages that a source logged and dropped.", "workflow", "node")
	truncated    = describe("bide_metrics_truncated", "1 if there are more queues, limiters or sources than get a series.", "list")
)

// state collects what the store holds.
type state struct{ source Source }

func (state) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{storeUp, runs, openWaits, overdue, queueLength, queueWaiters, lineDepth, overflows, sourceUp, skipped, truncated} {
		out <- d
	}
}

// Collect still succeeds while the store is unavailable, which is when the other metrics matter most.
func (s state) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	for _, collect := range []func(context.Context, sink) error{s.counts, s.lag, s.queues, s.limiters, s.sources} {
		if collect(ctx, out) != nil {
			sink(out).flag(storeUp, false)
			return
		}
	}
	sink(out).flag(storeUp, s.source.RecheckWrites(ctx) == nil)
}

func (s state) counts(ctx context.Context, out sink) error {
	stats, err := s.source.Stats(ctx)
	if err != nil {
		return err
	}
	out.gauge(runs, float64(stats.Runs.Running), view.Running)
	out.gauge(runs, float64(stats.Runs.Waiting), view.Waiting)
	out.gauge(runs, float64(stats.Runs.Succeeded), view.Succeeded)
	out.gauge(runs, float64(stats.Runs.Failed), view.Failed)
	out.gauge(runs, float64(stats.Runs.Cancelled), view.Cancelled)
	for _, waits := range stats.Waits {
		out.gauge(openWaits, float64(waits.Count), waits.Workflow, waits.Kind)
	}
	return nil
}

func (s state) lag(ctx context.Context, out sink) error {
	age, err := s.source.Overdue(ctx)
	if err == nil {
		out.gauge(overdue, age.Seconds())
	}
	return err
}

func (s state) queues(ctx context.Context, out sink) error {
	page, err := s.source.Queues(ctx, view.Paging{Limit: maxNamed})
	if err != nil {
		return err
	}
	for _, queue := range page.Items {
		out.gauge(queueLength, float64(queue.Length), queue.ID)
		out.gauge(queueWaiters, float64(queue.Waiters), queue.ID)
	}
	out.flag(truncated, page.Next != "", "queues")
	return nil
}

func (s state) limiters(ctx context.Context, out sink) error {
	page, err := s.source.Limiters(ctx, view.Paging{Limit: maxNamed})
	if err != nil {
		return err
	}
	for _, limiter := range page.Items {
		out.gauge(lineDepth, float64(limiter.Depth), limiter.Name)
		out.send(overflows, prometheus.CounterValue, float64(limiter.Bypassed), limiter.Name, "bypassed")
		out.send(overflows, prometheus.CounterValue, float64(limiter.Diverted), limiter.Name, "diverted")
		out.send(overflows, prometheus.CounterValue, float64(limiter.Dropped), limiter.Name, "dropped")
	}
	out.flag(truncated, page.Next != "", "limiters")
	return nil
}

func (s state) sources(ctx context.Context, out sink) error {
	page, err := s.source.Sources(ctx, view.Paging{Limit: maxNamed})
	if err != nil {
		return err
	}
	for _, source := range page.Items {
		if source.State != view.SourceOff {
			out.flag(sourceUp, source.State == view.SourceConnected, source.Workflow, source.Node)
		}
		out.send(skipped, prometheus.CounterValue, float64(source.Skipped), source.Workflow, source.Node)
	}
	out.flag(truncated, page.Next != "", "sources")
	return nil
}

type sink chan<- prometheus.Metric

func (out sink) send(d *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	// A workflow may name a queue or a limiter after a resume link.
	for i, label := range labels {
		labels[i] = string(ids.HideLinks([]byte(label)))
	}
	metric, err := prometheus.NewConstMetric(d, kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(d, err)
	}
	out <- metric
}

func (out sink) gauge(d *prometheus.Desc, value float64, labels ...string) {
	out.send(d, prometheus.GaugeValue, value, labels...)
}

func (out sink) flag(d *prometheus.Desc, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	out.gauge(d, value, labels...)
}
