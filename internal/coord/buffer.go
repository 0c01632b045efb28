package coord

import (
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// buffer is a group that is being gathered. Its latest item is in the request
// of the wait that holds it, and goes on the shelf only when another arrives.
type buffer struct {
	Shelf int64 `json:"shelf"`
	// Count and Bytes are those of the earlier items, and First is when the first came.
	Count  int            `json:"count"`
	Bytes  int            `json:"bytes"`
	First  int64          `json:"first"`
	Holder store.BranchID `json:"holder,omitzero"`
}

func bufferName(g *node.Gather) string { return keyed(bufferPrefix, limiterName(g.Line), g.Key) }

func (tx *Tx) bufferOf(g *node.Gather) *buffer {
	if group := store.Load[buffer](tx.Tx, bufferName(g)); group != nil {
		return group
	}
	return &buffer{Shelf: tx.Next(), First: tx.Now}
}

func (tx *Tx) saveBuffer(g *node.Gather, group *buffer) {
	if group.Holder.N == 0 && group.Bytes == 0 {
		tx.Drop(bufferName(g))
	} else {
		tx.Save(bufferName(g), group, 0)
	}
}

func (tx *Tx) gather(b *store.Branch, ask Ask) {
	g := ask.Gather
	group := tx.bufferOf(g)
	defer tx.saveBuffer(g, group)
	tx.relieve(group, g)

	var deadline int64
	if g.Quiet != nil {
		deadline = tx.Now + store.Span(*g.Quiet)
	}
	if g.MaxWait != nil {
		deadline = store.Sooner(deadline, group.First+store.Span(*g.MaxWait))
	}
	full := g.MaxItems > 0 && group.Count+1 >= g.MaxItems || !fits(group.Bytes, g.Item)
	if g.Seal || full || store.Passed(deadline, tx.Now) {
		tx.reserve(b, ask, tx.seal(group, g))
		return
	}
	b.Request, b.Deadline, b.Due, group.Holder = rawjson.Marshal(ask), deadline, deadline, b.BranchID
	tx.retime(b)
}

// relieve ends the holder's wait, as another item has come.
func (tx *Tx) relieve(group *buffer, next *node.Gather) {
	if group.Holder.N == 0 {
		return
	}
	holder := tx.Branch(group.Holder)
	group.Holder = store.BranchID{}
	if holder == nil || holder.State != store.Open {
		return
	}
	switch held := AskOf(holder).Gather; {
	case held == nil:
		tx.Deliver(holder, damaged)
	case store.Passed(holder.Bound, tx.Now) || !Reachable(tx.Run(holder.Run), holder, tx.Branch):
	case store.Passed(holder.Deadline, tx.Now) || !held.KeepLast && !fits(group.Bytes+len(held.Item), next.Item):
		tx.Deliver(holder, tx.seal(group, held))
	default:
		if group.Count++; !held.KeepLast {
			tx.shelve(group, &store.Element{Pos: tx.Next(), Added: tx.Now, Data: held.Item})
		}
		tx.Deliver(holder, By(node.Merged, nil))
	}
}

// fits reports whether one more item fits into a batch that has some bytes.
func fits(bytes int, item node.Item) bool { return bytes == 0 || bytes+len(item) <= node.MaxBytes }

func (tx *Tx) shelve(group *buffer, elements ...*store.Element) {
	tx.InsertElements(group.Shelf, elements...)
	for _, e := range elements {
		group.Bytes += len(e.Data) + 1
	}
}

// seal completes a group with its latest item. What does not fit starts the next.
func (tx *Tx) seal(group *buffer, g *node.Gather) Outcome {
	var earlier []*store.Element
	if group.Bytes > 0 {
		earlier = fitting(tx.Head(group.Shelf, 0, group.Count), len(g.Item))
		tx.DeleteElements(group.Shelf, earlier)
	}
	items := make([]node.Item, 0, len(earlier)+1)
	for _, e := range earlier {
		items = append(items, e.Data)
		group.Bytes -= len(e.Data) + 1
		e.Data = nil
	}
	if group.Count, group.First = group.Count-len(earlier), tx.Now; group.Bytes == 0 {
		group.Count = 0
	}
	o := By(node.Done, object("items", rawjson.Array(append(items, g.Item))))
	o.Elements = earlier
	return o
}

// fitting returns the first elements that fit into a batch beside some other bytes.
func fitting(elements []*store.Element, bytes int) []*store.Element {
	for i, e := range elements {
		if !fits(bytes, e.Data) {
			return elements[:i]
		}
		bytes += len(e.Data) + 1
	}
	return elements
}

func (tx *Tx) leaveBuffer(b *store.Branch, ask Ask) {
	if group := store.Load[buffer](tx.Tx, bufferName(ask.Gather)); group != nil && group.Holder == b.BranchID {
		group.Holder = store.BranchID{}
		tx.saveBuffer(ask.Gather, group)
	}
}

// ungather keeps the earlier items of a group whose latest was withdrawn.
func (tx *Tx) ungather(ask Ask, o Outcome) {
	group := tx.bufferOf(ask.Gather)
	items, _ := rawjson.Field(o.Value, "items")
	for i, item := range rawjson.Elements(items) {
		if i < len(o.Elements) {
			o.Elements[i].Data = item
		}
	}
	tx.shelve(group, o.Elements...)
	group.Count, group.First = group.Count+len(o.Elements), min(group.First, o.Elements[0].Added)
	tx.saveBuffer(ask.Gather, group)
}
