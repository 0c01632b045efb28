package store

import (
	"fmt"
	"strings"

	"github.com/bide/bide/internal/rawjson"
)

// Kind is a kind of [Object], whose values are the JSON of a T. An object's
// name is its kind, which is one letter, followed by its id.
type Kind[T any] string

// Name is the name of the object with an id.
func (k Kind[T]) Name(id string) string { return string(k) + id }

// ID returns the id in an object's name, if it is of this kind.
func (k Kind[T]) ID(name string) (id string, ok bool) { return strings.CutPrefix(name, string(k)) }

// Decode returns an object's value.
func (Kind[T]) Decode(o *Object) (*T, error) {
	value := new(T)
	if err := rawjson.Unmarshal(o.Data, value); err != nil {
		return nil, fmt.Errorf("the record %q is damaged: %w", o.Name, err)
	}
	return value, nil
}

// Read returns an object's value and due time, or nil. A damaged one fails the reader.
func (k Kind[T]) Read(r *Reader, id string) (value *T, due int64) {
	return k.valueOf(r, r.Object(k.Name(id)))
}

func (k Kind[T]) valueOf(r *Reader, o *Object) (value *T, due int64) {
	if o == nil {
		return nil, 0
	}
	value, err := k.Decode(o)
	r.Fail(err)
	return value, o.Due
}

type cached[T any] struct {
	value   *T // nil if there is no such object
	due     int64
	changed bool
}

func (c *cached[T]) takeChange() (data []byte, due int64, changed bool) {
	changed, c.changed = c.changed, false
	if changed && c.value != nil {
		data = rawjson.Marshal(c.value)
	}
	return data, c.due, changed
}

func (k Kind[T]) load(tx *Tx, id string) *cached[T] {
	c, ok := tx.objects[k.Name(id)].(*cached[T])
	if !ok {
		c = &cached[T]{}
		c.value, c.due = k.valueOf(&tx.Reader, tx.storedObject(k.Name(id)))
		tx.objects[k.Name(id)] = c
	}
	return c
}

// Load returns the transaction's one copy of an object's value, or nil. A damaged one fails the transaction.
func (k Kind[T]) Load(tx *Tx, id string) *T { return k.load(tx, id).value }

// Due is an object's due time, or 0.
func (k Kind[T]) Due(tx *Tx, id string) int64 { return k.load(tx, id).due }

// Damaged reports whether [Kind.Load] would find an object that it cannot decode.
func (k Kind[T]) Damaged(tx *Tx, id string) bool {
	if tx.objects[k.Name(id)] != nil {
		return false
	}
	c := &cached[T]{}
	if o := tx.storedObject(k.Name(id)); o != nil {
		var err error
		if c.value, err = k.Decode(o); err != nil {
			return true
		}
		c.due = o.Due
	}
	tx.objects[k.Name(id)] = c // a Load nearly always follows
	return false
}

// LoadIntact is [Kind.Load] for what has to go on whatever is stored, such as the end of a run. A damaged object is nil.
func (k Kind[T]) LoadIntact(tx *Tx, id string) *T {
	if k.Damaged(tx, id) {
		return nil
	}
	return k.Load(tx, id)
}

// Save stores the value that the pointer has when the transaction ends.
func (k Kind[T]) Save(tx *Tx, id string, value *T, due int64) {
	tx.objects[k.Name(id)] = &cached[T]{value: value, due: due, changed: true}
	tx.note(0)
}

// Drop removes an object.
func (k Kind[T]) Drop(tx *Tx, id string) { k.Save(tx, id, nil, 0) }
