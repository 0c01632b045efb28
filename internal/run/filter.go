package run

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bide/bide/internal/catalog"
	"github.com/bide/bide/internal/clip"
	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

// filter is a [view.RunFilter] that has been checked.
type filter struct {
	view.RunFilter
	labels []label
	runs   []int64
	// text is Query in lower case.
	text         []byte
	since, until int64
}

const maxFilterIDs = 200

type label struct{ name, value string }

func newFilter(given view.RunFilter) (*filter, error) {
	f := &filter{RunFilter: given, since: store.Micros(given.Since), until: store.Micros(given.Until)}
	f.Query, f.Parent = strings.TrimSpace(f.Query), strings.ToLower(f.Parent)
	f.text = []byte(strings.ToLower(f.Query))
	switch {
	case f.Status != "" && !slices.ContainsFunc(store.Statuses, func(s store.Status) bool { return s.String() == f.Status }):
		return nil, node.Errorf(node.ErrInvalidArg, "unknown status %q; use one of running, waiting, succeeded, failed, cancelled", clip.Value(f.Status))
	case f.Revision < 0:
		return nil, node.Errorf(node.ErrInvalidArg, "revisions count from 1, so there is no revision %d", f.Revision)
	case len(f.Labels) > node.MaxLabels:
		return nil, node.Errorf(node.ErrInvalidArg, "a run has at most %d labels, and the filter names %d", node.MaxLabels, len(f.Labels))
	case slices.ContainsFunc([]string{f.Workflow, f.Node, f.Code, f.Query, f.Parent}, func(text string) bool { return len(text) > node.MaxKeyBytes }):
		return nil, node.Errorf(node.ErrInvalidArg, "a value in the filter is longer than 1 KiB")
	case len(f.IDs) > maxFilterIDs:
		return nil, node.Errorf(node.ErrInvalidArg, "a filter takes at most %d ids, and this one has %d", maxFilterIDs, len(f.IDs))
	}
	for _, id := range f.IDs {
		f.runs = append(f.runs, ids.ParseRun(id))
	}
	slices.Sort(f.runs)
	f.runs = slices.Compact(f.runs)
	for _, text := range f.Labels {
		name, value, _ := strings.Cut(text, ":")
		if node.CheckLabelName(name) != nil || value == "" || len(value) > node.MaxKeyBytes {
			return nil, node.Errorf(node.ErrInvalidArg, "%q is not a label: write NAME:VALUE, such as order:1042", clip.Value(text))
		}
		f.labels = append(f.labels, label{name, value})
	}
	return f, nil
}

// isEmpty reports whether the filter matches every run.
func (f *filter) isEmpty() bool {
	return f.Workflow == "" && f.Status == "" && f.isIndexed() && len(f.labels) == 0
}

// isIndexed reports whether every run that the store's indexes give for the filter matches it.
func (f *filter) isIndexed() bool {
	return f.Revision == 0 && f.Node == "" && f.Code == "" && f.Query == "" && f.since == 0 && f.until == 0 && f.Allows == nil &&
		len(f.runs) == 0 && f.Parent == "" &&
		(len(f.labels) == 0 || len(f.labels) == 1 && f.Workflow == "" && f.Status == "")
}

// matchesRow applies the parts of the filter that need only a run's row.
func (f *filter) matchesRow(run *store.Run) bool {
	return (f.Workflow == "" || run.Workflow == f.Workflow) &&
		(f.Status == "" || run.Status.String() == f.Status) &&
		(f.Revision == 0 || run.Revision == int64(f.Revision)) &&
		(len(f.runs) == 0 || slices.Contains(f.runs, run.ID)) &&
		run.Started >= f.since && (f.until == 0 || run.Started < f.until)
}

// matcher applies a filter to some runs.
type matcher struct {
	*filter
	ctx      context.Context
	plans    *catalog.Plans
	branches *branchReader
}

func (m *matcher) matches(run *store.Run) bool {
	if !m.matchesRow(run) || m.Allows != nil && !m.Allows(run.Workflow, StartedBy(run)) {
		return false
	}
	if len(m.labels) == 0 && m.Node == "" && m.Code == "" && m.Query == "" && m.Parent == "" {
		return true
	}
	state := stateOf(run)
	if slices.ContainsFunc(m.labels, func(l label) bool { return state.Labels[l.name] != l.value }) {
		return false
	}
	if m.Parent != "" && runView(run, state).Parent != m.Parent {
		return false
	}
	if m.Code != "" && (state.Error == nil || !strings.EqualFold(string(state.Error.Code), m.Code)) {
		return false
	}
	return (m.Node == "" || m.isAtNode(run, state)) && (m.Query == "" || m.hasText(run, state))
}

func (m *matcher) isAtNode(run *store.Run, state *runState) bool {
	if !run.Status.Live() {
		cause := state.Error
		if cause == nil {
			return false
		}
		hidesChild := cause.Call != "" && m.Allows != nil && !m.Allows(cause.Workflow, StartedBy(run))
		return cause.Call == m.Node || cause.Node == m.Node && !hidesChild
	}
	plan, err := m.plans.Get(m.ctx, run.Workflow, run.Revision)
	if errors.Is(err, refusal.ErrUnavailable) && !errors.Is(err, catalog.ErrUnsupported) {
		m.branches.Fail(err)
	}
	return m.hasWait(run, func(row *store.Branch) bool {
		b, _ := decodeBranch(row)
		b.nodeRef.resolve(namingOf(plan, state))
		return b.Node == m.Node
	})
}

func (m *matcher) hasWait(run *store.Run, test func(*store.Branch) bool) bool {
	if !run.Status.Live() {
		return false
	}
	for row := range m.branches.of(run) {
		if row.State == store.Open && test(row) && coord.Reachable(run, row, m.branches.Branch) {
			return true
		}
	}
	return false
}

func (m *matcher) hasText(run *store.Run, state *runState) bool {
	if ids.ParseRun(m.Query) == run.ID {
		return true
	}
	for name, value := range state.Labels {
		if m.isIn([]byte(name + ":" + value)) {
			return true
		}
	}
	return m.isInJSON(readValue(m.branches.Reader, run.ID, state.Input)) ||
		m.hasWait(run, func(row *store.Branch) bool { return m.isIn([]byte(coord.AskOf(row).Subject())) })
}

// isIn does not look into resume links, or a reader who may not see one could find it out letter by letter.
func (m *matcher) isIn(text []byte) bool {
	return bytes.Contains(bytes.ToLower(text), m.text) && bytes.Contains(bytes.ToLower(ids.HideLinks(text)), m.text)
}

// isInJSON also finds text that the sender wrote with escapes, such as "M\u00fcller".
func (m *matcher) isInJSON(item node.Item) bool {
	if !bytes.ContainsRune(item, '\\') {
		return m.isIn(item)
	}
	found := false
	withoutLinks := rawjson.MapStrings(item, func(text string) string {
		found = found || m.isIn([]byte(text))
		return string(ids.HideLinks([]byte(text)))
	})
	return found || m.isIn(withoutLinks)
}
