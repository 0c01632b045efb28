package run

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/bide/bide/internal/catalog"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// A row stays small however much its branch carries, so that the cost of a turn
// does not grow with it. Large or much repeated values are stored once, as
// blobs, and long lists in parts. Each record lists the blobs that it refers
// to, and a blob goes with the last such record.
const (
	inlineBytes   = 1 << 10
	inlineEntries = 16
	partEntries   = 128
	// tinyBytes is no more than a reference to a blob would take.
	tinyBytes = 24
	// LargeBytes is the size of a value that only a few turns may hold at once.
	LargeBytes = 256 << 10
)

// value is an item, or the number and size of the blob that has it.
type value struct {
	Inline node.Item `json:"v,omitempty"`
	Blob   int64     `json:"b,omitempty"`
	Size   int32     `json:"s,omitempty"`
	// written is how many bytes its copies have taken in this turn.
	written int32
}

func (v *value) size() int {
	if v == nil {
		return len("null")
	}
	return len(v.Inline) + int(v.Size)
}

// list is a queue of entries: those numbered From up to To in the parts of ID, and then Tail.
type list struct {
	ID   int64   `json:"id,omitempty"`
	From int64   `json:"from,omitempty"`
	To   int64   `json:"to,omitempty"`
	Tail []entry `json:"tail,omitempty"`
	// Bytes is the size of all that was pushed, as an array.
	Bytes int `json:"bytes,omitempty"`
}

func (l *list) length() int { return int(l.To-l.From) + len(l.Tail) }

// IsZero keeps an empty list out of a record.
func (l list) IsZero() bool { return l.length() == 0 }

func (l *list) push(e entry) {
	l.Tail = append(l.Tail, e)
	l.Bytes += e.Value.size() + 1
}

// part is the Data of a stretch of a list.
type part struct {
	Entries []entry `json:"entries"`
	Refs    []int64 `json:"refs,omitempty"`
	first   int64
}

// payloads reads a run's blobs and parts for one turn, and collects the changes to them.
type payloads struct {
	read   *store.Reader
	run    int64
	state  *runState
	plan   *catalog.Plan
	recent *blobCache
	// beforeLarge is called before a large blob or a long list is read.
	beforeLarge func()

	blobs map[int64]node.Item
	// open has the part of each list that is being consumed, and consumed the entry before which its parts can go.
	open     map[int64]*part
	consumed map[int64]int64
	newBlobs []int64
	newParts []store.Part
	refs     references
}

// references is a change in the number of records that refer to each blob.
type references map[int64]int64

func (r *references) add(blobs []int64, by int64) {
	for _, n := range blobs {
		set((*map[int64]int64)(r), n, (*r)[n]+by)
	}
}

func (r references) write(tx *store.Tx, run int64) {
	for n, by := range r {
		if by != 0 {
			tx.Refer(run, n, by)
		}
	}
}

// set makes the map if need be. Most turns need none of theirs.
func set[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

func (p *payloads) number() int64 {
	p.state.Last++
	return p.state.Last
}

var errMissingPayload = errors.New("a stored item of the run is missing")

// item returns a value's JSON.
func (p *payloads) item(v *value) node.Item {
	switch {
	case v == nil:
		return node.Item("null")
	case v.Blob == 0:
		return v.Inline
	}
	data, ok := p.blobs[v.Blob]
	if !ok {
		if v.Size >= LargeBytes {
			p.beforeLarge()
		}
		if data = p.recent.read(p.read, p.run, v); len(data) != int(v.Size) {
			p.read.Fail(errMissingPayload)
			data = node.Item("null")
		}
		set(&p.blobs, v.Blob, data)
	}
	return data
}

// readValue returns a value's JSON outside a turn, or nil.
func readValue(r *store.Reader, run int64, v *value) node.Item {
	switch {
	case v == nil:
		return nil
	case v.Blob == 0:
		return v.Inline
	}
	if data := r.Blob(run, v.Blob); json.Valid(data) {
		return data
	}
	return nil // a damaged value must not keep its run from being shown
}

func (p *payloads) decodePart(row *store.Part) *part {
	if row == nil {
		p.read.Fail(errMissingPayload)
		return &part{}
	}
	stretch, err := decode[part]("a list", row.Data)
	p.read.Fail(err)
	stretch.first = row.First
	for i := range stretch.Entries {
		stretch.Entries[i].resolve(namingOf(p.plan, p.state))
	}
	return stretch
}

// pop takes the first entry of a list that is not empty.
func (p *payloads) pop(l *list) *entry {
	if l.From == l.To {
		e := l.Tail[0]
		l.Tail = l.Tail[1:]
		return &e
	}
	stretch := p.open[l.ID]
	if stretch == nil {
		stretch = p.decodePart(p.read.Part(p.run, l.ID, l.From))
		set(&p.open, l.ID, stretch)
	}
	i := int(l.From - stretch.first)
	if i >= len(stretch.Entries) {
		p.read.Fail(errMissingPayload)
		return &entry{}
	}
	l.From++
	if i == len(stretch.Entries)-1 {
		p.refs.add(stretch.Refs, -1)
		set(&p.consumed, l.ID, l.From)
		delete(p.open, l.ID)
	}
	return &stretch.Entries[i]
}

// drain takes all of a list's entries.
func (p *payloads) drain(l *list) []entry {
	entries := l.Tail
	if l.From < l.To {
		p.beforeLarge()
		entries = make([]entry, 0, l.length())
		for _, row := range p.read.Parts(p.run, l.ID) {
			if stretch := p.decodePart(row); row.First+int64(len(stretch.Entries)) > l.From {
				entries = append(entries, stretch.Entries[max(l.From-row.First, 0):]...)
				p.refs.add(stretch.Refs, -1)
			}
		}
		entries = append(entries, l.Tail...)
		if len(entries) != l.length() {
			p.read.Fail(errMissingPayload)
		}
		set(&p.consumed, l.ID, l.To)
	}
	*l = list{}
	return entries
}

// keeper readies the values of one record for storing.
type keeper struct {
	*payloads
	blobs map[int64]bool
}

func (k *keeper) value(v *value) {
	if v == nil {
		return
	}
	if len(v.Inline) > tinyBytes {
		v.written += int32(len(v.Inline))
		if v.written > inlineBytes {
			n := k.number()
			set(&k.payloads.blobs, n, v.Inline)
			k.newBlobs = append(k.newBlobs, n)
			*v = value{Blob: n, Size: int32(len(v.Inline))}
		}
	}
	if v.Blob != 0 {
		set(&k.blobs, v.Blob, true)
	}
}

func (k *keeper) entry(e *entry) {
	k.value(e.Value)
	for i, v := range e.Path {
		k.value(v.Output)
		e.Path[i].store(k.state.Migrated)
	}
}

// done counts the record's references, and returns them.
func (k *keeper) done() []int64 {
	if len(k.blobs) == 0 {
		return nil
	}
	blobs := slices.Sorted(maps.Keys(k.blobs))
	k.refs.add(blobs, 1)
	return blobs
}

// spill moves a long tail into parts.
func (p *payloads) spill(l *list) {
	if len(l.Tail) <= inlineEntries {
		return
	}
	if l.ID == 0 {
		l.ID = p.number()
	}
	for entries := range slices.Chunk(l.Tail, partEntries) {
		k := keeper{payloads: p}
		for i := range entries {
			k.entry(&entries[i])
		}
		p.newParts = append(p.newParts, store.Part{List: l.ID, First: l.To, Data: rawjson.Marshal(part{Entries: entries, Refs: k.done()})})
		l.To += int64(len(entries))
	}
	l.Tail = nil
}

// encodeBranch returns the Data of a branch's row.
func (p *payloads) encodeBranch(b *branch) []byte {
	for _, l := range b.lists() {
		p.spill(l)
	}
	k := keeper{payloads: p}
	b.entries(k.entry)
	if b.Start != nil && !b.isStored {
		b.Start = new(p.state.Migrated.storedName(*b.Start))
	}
	b.store(p.state.Migrated)
	if b.Round != nil {
		k.value(b.Round.Item)
	}
	if b.First != nil {
		k.value(b.First.Cache)
	}
	b.Refs = k.done()
	return b.encode()
}

// keepState readies the run's own values.
func (p *payloads) keepState() {
	k := keeper{payloads: p}
	for _, v := range [...]*value{p.state.Input, p.state.Cache, p.state.Result, p.state.Answer} {
		k.value(v)
	}
	p.refs.add(p.state.Refs, -1)
	p.state.Refs = k.done()
}

func (p *payloads) write(tx *store.Tx) {
	for _, n := range p.newBlobs {
		tx.InsertBlob(p.run, n, p.blobs[n])
	}
	for list, before := range p.consumed {
		tx.DeleteParts(p.run, list, before)
	}
	for _, stretch := range p.newParts {
		tx.InsertPart(p.run, stretch)
	}
	p.refs.write(tx, p.run)
}
