package coord

import (
	"maps"
	"slices"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// endWatcher is a trigger that starts a run when another ends.
type endWatcher struct {
	Workflow string     `json:"workflow"`
	Node     string     `json:"node"`
	Spec     node.Ended `json:"spec"`
}

// knownWatchers spares the end of a run from reading the triggers, for as long as no workflow changes.
type knownWatchers struct {
	catalog  int64
	watchers []endWatcher
}

// SetEndWatchers replaces a workflow's triggers on the end of runs, given by node. It belongs in a transaction that stores the workflow.
func (tx *Tx) SetEndWatchers(workflow string, specs map[string]*node.Ended) {
	before := tx.storedWatchers()
	watchers := slices.DeleteFunc(slices.Clone(before), func(w endWatcher) bool { return w.Workflow == workflow })
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		watchers = append(watchers, endWatcher{workflow, name, *specs[name]})
	}
	if len(watchers) > 0 {
		endWatchers.Save(tx.Store, "", &watchers, 0)
	} else if len(before) > 0 {
		endWatchers.Drop(tx.Store, "")
	}
}

// storedWatchers takes a damaged record for an empty one, or no run could end.
func (tx *Tx) storedWatchers() []endWatcher {
	if watchers := endWatchers.LoadIntact(tx.Store, ""); watchers != nil {
		return *watchers
	}
	return nil
}

func (tx *Tx) currentWatchers() []endWatcher {
	catalog, changed := tx.Store.CatalogVersion()
	if known := tx.writer.watchers.Load(); known != nil && known.catalog == catalog && !changed {
		return known.watchers
	}
	watchers := tx.storedWatchers()
	if !changed && tx.Store.Err() == nil {
		tx.writer.watchers.Store(&knownWatchers{catalog, watchers})
	}
	return watchers
}

// HasEndWatchers reports whether [Tx.AnnounceEnd] may have anything to do.
func (tx *Tx) HasEndWatchers() bool { return len(tx.currentWatchers()) > 0 }

// AnnounceEnd starts a run for each trigger that watches for a run's end, except for those among the run's causes.
func (tx *Tx) AnnounceEnd(run *store.Run, causes []string) {
	for _, w := range tx.currentWatchers() {
		id := ShortID(w.Workflow + " " + w.Node)
		watches := slices.Contains(w.Spec.Statuses, run.Status.String()) && (len(w.Spec.Workflows) == 0 || slices.Contains(w.Spec.Workflows, run.Workflow))
		if watches && !slices.Contains(causes, id) {
			_, err := tx.runs.Launch(tx, Launch{Workflow: w.Workflow, Node: w.Node, Ended: run, Causes: append(slices.Clip(causes), id)})
			tx.Store.Fail(err)
		}
	}
}

// causesNote is the note on an element that a run has added, if triggers on the end of runs have led to that run.
type causesNote struct {
	Causes []string `json:"causes"`
}

func noteCauses(causes []string) node.Item {
	if len(causes) == 0 {
		return nil
	}
	return rawjson.Marshal(causesNote{causes})
}

// causesOf lists the triggers that have led to any of some elements.
func causesOf(elements []*store.Element) (causes []string) {
	for _, e := range elements {
		var note causesNote
		if len(e.Note) > 0 && rawjson.Unmarshal(e.Note, &note) == nil {
			causes = append(causes, note.Causes...)
		}
	}
	slices.Sort(causes)
	return slices.Compact(causes)
}
