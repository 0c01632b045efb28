package coord

import (
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const maxCallDepth = 100

func (tx *Tx) startChild(b *store.Branch, ask Ask) {
	launch := Launch{Workflow: ask.Start.Workflow, Input: ask.Start.Input, Seed: ask.Seed}
	// A child that nobody waits for holds nothing open, and so starts a new count.
	if ask.Start.Wait {
		launch.Parent, launch.Depth = b.BranchID, ask.Depth+1
	}
	if launch.Depth > maxCallDepth {
		tx.Deliver(b, failure(node.Errorf(node.ErrFull, "calls are nested more than %d deep", maxCallDepth)))
		return
	}
	switch child, err := tx.Host.Launch(tx, launch); {
	case err != nil:
		tx.Deliver(b, failure(err))
	case ask.Start.Wait:
		b.Request = rawjson.Marshal(Ask{Child: child})
		tx.PutBranch(b)
	default:
		tx.Deliver(b, By(node.Done, object("runId", rawjson.String(tx.Host.RunID(child)))))
	}
}

// Return hands the end of a child run to the wait that started it, if that still stands.
func (tx *Tx) Return(parent store.BranchID, o Outcome) {
	if b := tx.Waiting(parent); b != nil {
		tx.Deliver(b, o)
	}
}
