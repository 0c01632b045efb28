package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// A run's labels are never changed in place, since its children's requests share the map.

// parentLabel indexes a child by its parent. It is only in the index, and no label's name has a colon.
const parentLabel = ":parent"

// workflowLabels works out the workflow's labels for a run's first item.
func (t *turn) workflowLabels(first *branch) map[string]string {
	var labels map[string]string
	for _, label := range t.plan.Labels {
		if value := label.Value(t.context(first)); value != "" {
			set(&labels, label.Name, value)
		}
	}
	return labels
}

// LabelRun gives a run that was launched during a pause its workflow's labels, so that it can be found
// before its first step. That step works them out again, so a run that this fails for is left to it.
func (rn *Runner) LabelRun(id string) error {
	ctx := context.Background()
	seen, labels, err := rn.firstLabels(ctx, ids.ParseRun(id))
	if errors.Is(err, refusal.ErrUnavailable) && !isRefusal(err) {
		return err
	}
	return rn.Writer.Write(ctx, func(tx *coord.Tx) error {
		coord.UnlabelledRuns.Drop(tx.Store, id)
		if len(labels) == 0 || tx.Store.CheckVersion(seen) == nil {
			return nil
		}
		f := newFinalizer(tx, tx.Store.Run(seen.ID))
		tx.Store.IndexLabels(f.run, f.state.Labels, labels)
		f.state.Labels = labels
		f.save()
		return nil
	})
}

// firstLabels returns the labels that a run's first step would give it, or none if it has taken that.
func (rn *Runner) firstLabels(ctx context.Context, id int64) (run *store.Run, labels map[string]string, err error) {
	r := rn.store.Read(ctx)
	run, row := r.Run(id), r.Branch(store.BranchID{Run: id, N: 1})
	if run == nil || row == nil {
		return nil, nil, r.Err()
	}
	t, err := rn.newTurn(ctx, run, stateOf(run))
	if err != nil {
		return nil, nil, err
	}
	defer t.release()
	err = t.guard(func() {
		if first := t.branchOf(t.adopt(row)); first.Start != nil && len(t.plan.Labels) > 0 {
			first.Node = cmp.Or(*first.Start, t.plan.Nodes[0].Name)
			labels = inheritLabels(t.workflowLabels(first), t.state.Labels)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return run, labels, nil
}

// inheritLabels adds those of its parent's labels to a run's own that there is room for.
func inheritLabels(own, inherited map[string]string) map[string]string {
	if len(own) == 0 {
		return inherited
	}
	for _, name := range slices.Sorted(maps.Keys(inherited)) {
		if own[name] == "" && len(own) < node.MaxLabels {
			own[name] = inherited[name]
		}
	}
	return own
}

// changeLabels returns labels with some changes, in which an empty value removes a label.
func changeLabels(labels, changes map[string]string) (map[string]string, *node.Error) {
	if len(changes) == 0 {
		return labels, nil
	}
	changed := make(map[string]string, len(labels)+len(changes))
	maps.Copy(changed, labels)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, value string) bool { return value == "" })
	if len(changed) > node.MaxLabels {
		return nil, node.Errorf(node.ErrInvalidArg, "the run would have %d labels, but the limit is %d", len(changed), node.MaxLabels)
	}
	return changed, nil
}

// labelsAfter is the run's labels once a node has written some.
func (t *turn) labelsAfter(written node.Item) (map[string]string, *node.Error) {
	if written == nil {
		return t.state.Labels, nil
	}
	changes, err := node.ReadLabels(written)
	if err != nil {
		return nil, node.AsError(err)
	}
	return changeLabels(t.state.Labels, changes)
}
