package store

import (
	"encoding/json"
	"fmt"

	"github.com/bide/bide/internal/rawjson"
)

// Object is a small piece of shared state under a name, such as a queue's
// length or a schedule's next tick. One with a Due time is due work.
type Object struct {
	Name string
	Due  int64
	Data []byte
}

func (o *Object) scan(row Row) error {
	var name []byte
	err := row.Scan(&name, &o.Due, &o.Data)
	o.Name = string(name)
	return err
}

func (o *Object) size() int { return len(o.Data) }

var (
	putObjects    = &Bulk{Upsert, "objects", []string{"name"}, []string{"due", "data"}}
	deleteObjects = &Bulk{Delete, "objects", putObjects.Key, nil}
)

// Object returns an object, or nil.
func (r *Reader) Object(name string) *Object {
	return one[Object](r, `SELECT name, due, data FROM objects WHERE name = $1`, key(name))
}

// Objects lists the objects whose names have a prefix and sort after another name.
func (r *Reader) Objects(prefix, after string, limit int) (rows []*Object, more bool) {
	return upTo[Object](r, limit, `SELECT name, due, data FROM objects WHERE name >= $1 AND name < $2 ORDER BY name LIMIT $3`,
		key(max(prefix, after+"\x00")), pastPrefix(prefix))
}

// Objects is [Reader.Objects] with the transaction's changes.
func (tx *Tx) Objects(prefix, after string, limit int) (rows []*Object, more bool) {
	tx.flushObjects()
	return tx.Reader.Objects(prefix, after, limit)
}

// Decode returns an object's value, or nil for no object.
func Decode[T any](r *Reader, o *Object) *T {
	if o == nil {
		return nil
	}
	value := new(T)
	if err := json.Unmarshal(o.Data, value); err != nil {
		r.Fail(fmt.Errorf("the record %q is damaged: %w", o.Name, err))
		return nil
	}
	return value
}

type cachedObject struct {
	value any // nil if there is no such object
	due   int64
	dirty bool
}

// Load returns the transaction's one copy of an object's value, or nil.
func Load[T any](tx *Tx, name string) *T {
	cached, ok := tx.objects[name]
	if !ok {
		cached = &cachedObject{}
		row := unflushed(tx, func(r *Reader) *Object { return r.Object(name) })
		if value := Decode[T](&tx.Reader, row); value != nil {
			cached.value, cached.due = value, row.Due
		}
		tx.objects[name] = cached
	}
	value, _ := cached.value.(*T)
	return value
}

// DueOf is the due time of an object that has been loaded.
func (tx *Tx) DueOf(name string) int64 { return tx.objects[name].due }

// Save stores the value that a pointer will have when the transaction ends.
func (tx *Tx) Save(name string, pointer any, due int64) {
	tx.objects[name] = &cachedObject{pointer, due, true}
	tx.note(0)
}

// Drop removes an object.
func (tx *Tx) Drop(name string) { tx.Save(name, nil, 0) }

// Postpone moves an object's due time without reading its value.
func (tx *Tx) Postpone(name string, due int64) {
	tx.exec(`UPDATE objects SET due = $2 WHERE name = $1`, key(name), due)
}

func (tx *Tx) flushObjects() {
	var puts, deletes []any
	for name, o := range tx.objects {
		switch {
		case !o.dirty:
		case o.value == nil:
			deletes = append(deletes, key(name))
		default:
			puts = append(puts, key(name), o.due, []byte(rawjson.Marshal(o.value)))
			tx.NextAlarm = Sooner(tx.NextAlarm, o.due)
		}
		o.dirty = false
	}
	tx.bulk(deleteObjects, deletes)
	tx.bulk(putObjects, puts)
}
