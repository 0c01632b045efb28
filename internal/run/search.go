package run

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/view"
)

const (
	// searchTime is how long one page of a search may take. It then ends with a cursor, however few runs it has.
	searchTime = 400 * time.Millisecond
	// searchRuns is how many runs a search reads at a time.
	searchRuns = 1000
	// startSlack is how much earlier a run may have started than one that was acknowledged before it.
	startSlack = time.Hour
)

// Runs lists the runs that match a filter, newest first. It only reads, and so holds up no write.
func (o *Operator) Runs(ctx context.Context, given view.RunFilter, p view.Paging) (page view.Page[view.Run], err error) {
	before, err := p.After(math.MaxInt64)
	if err != nil {
		return page, err
	}
	f, err := newFilter(given)
	if err != nil {
		return page, err
	}
	found, next, err := o.search(ctx, f, before, p.Size())
	for _, run := range found {
		page.Items = append(page.Items, runView(run, stateOf(run)))
	}
	if next != 0 {
		page.Next = strconv.FormatInt(next, 10)
	}
	return page, err
}

// search finds up to limit runs whose Seq is below a number. next, unless 0, is the number to go on below.
func (o *Operator) search(ctx context.Context, f *filter, before int64, limit int) (found []*store.Run, next int64, err error) {
	r, began := o.store.Read(ctx), realtime.Now()
	// The run whose id is the text is on the first page, however old it is.
	named := ids.ParseRun(f.Query)
	if before == math.MaxInt64 && named > 0 {
		before--
		if run := r.Run(named); run != nil && o.newMatcher(ctx, f, r, nil).matches(run) {
			found = append(found, run)
		}
	}
	for more := true; more && r.Err() == nil; {
		var runs []*store.Run
		runs, more = f.candidates(r, before, limit)
		m := o.newMatcher(ctx, f, r, runs)
		for i, run := range runs {
			if len(found) == limit || i > 0 && realtime.Since(began) > searchTime {
				return newestFirst(found), before, r.Err()
			}
			if run.Started < f.since-startSlack.Microseconds() {
				return newestFirst(found), 0, r.Err()
			}
			before = run.Seq
			if run.ID != named && m.matches(run) {
				found = append(found, run)
			}
		}
		if more && (len(found) == limit || realtime.Since(began) > searchTime) {
			return newestFirst(found), before, r.Err()
		}
	}
	return newestFirst(found), 0, r.Err()
}

func newestFirst(runs []*store.Run) []*store.Run {
	slices.SortFunc(runs, func(a, b *store.Run) int { return cmp.Compare(b.Seq, a.Seq) })
	return runs
}

// candidates reads the next runs that may match, from the index that fits the filter best.
func (f *filter) candidates(r *store.Reader, before int64, wanted int) (runs []*store.Run, more bool) {
	if !f.isIndexed() {
		wanted = searchRuns
	}
	switch {
	case len(f.runs) > 0:
		for _, id := range f.runs {
			if run := r.Run(id); run != nil && run.Seq < before {
				runs = append(runs, run)
			}
		}
		return newestFirst(runs), false
	case f.Parent != "" && hasIndexedChildren(r.Run(ids.ParseRun(f.Parent))):
		return r.RunsWithLabel(parentLabel, f.Parent, before, wanted)
	case len(f.labels) > 0:
		return r.RunsWithLabel(f.labels[0].name, f.labels[0].value, before, wanted)
	case f.Code != "":
		return r.Runs(f.Workflow, cmp.Or(f.Status, view.Failed), before, wanted)
	}
	return r.Runs(f.Workflow, f.Status, before, wanted)
}

// hasIndexedChildren is false for a run that format 1, which stored no input, may have started children for.
func hasIndexedChildren(parent *store.Run) bool { return parent != nil && stateOf(parent).Input != nil }

func (o *Operator) newMatcher(ctx context.Context, f *filter, r *store.Reader, runs []*store.Run) *matcher {
	return &matcher{filter: f, ctx: ctx, plans: o.runner.Plans, branches: &branchReader{Reader: r, expected: runs}}
}

// branchReader reads the branches of runs. Those of the small ones that it expects are read in one query.
type branchReader struct {
	*store.Reader
	expected []*store.Run
	small    map[int64][]*store.Branch
}

// of yields a run's branches in the order of their numbers.
func (br *branchReader) of(run *store.Run) iter.Seq[*store.Branch] {
	br.readExpected()
	if rows, ok := br.small[run.ID]; ok {
		return slices.Values(rows)
	}
	return func(yield func(*store.Branch) bool) {
		for after, more := int64(0), true; more; {
			var rows []*store.Branch
			rows, more = br.Branches(run.ID, after, searchRuns)
			for _, row := range rows {
				if !yield(row) {
					return
				}
				after = row.N
			}
		}
	}
}

func (br *branchReader) readExpected() {
	small := smallRuns(br.expected)
	br.expected = nil
	if len(small) == 0 {
		return
	}
	if rows, short := br.BranchesOf(small); !short {
		slices.SortFunc(rows, func(a, b *store.Branch) int { return cmp.Compare(a.N, b.N) })
		for _, row := range rows {
			set(&br.small, row.Run, append(br.small[row.Run], row))
		}
	}
}

// smallRuns picks the runs that may have branches, and have so few that they can be read together.
func smallRuns(runs []*store.Run) (small []int64) {
	for _, run := range runs {
		if run.Status.Unfinished() && (&Due{Run: run, state: stateOf(run)}).small() {
			small = append(small, run.ID)
		}
	}
	return small
}
