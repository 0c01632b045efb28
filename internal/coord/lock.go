package coord

import (
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// lock exists while a key has holders, or its line has yet to be served.
type lock struct {
	Holders int `json:"holders"`
	// Contended is set if anyone may be in its line.
	Contended bool `json:"contended,omitempty"`
}

func granted(key string) Outcome {
	o := By(node.Done, nil)
	o.Lock = key
	return o
}

func (tx *Tx) acquire(b *store.Branch, ask Ask) {
	key := ask.Acquire.Key
	l := store.Load[lock](tx.Tx, lockPrefix+key)
	if l == nil {
		l = &lock{}
	} else if l.Contended {
		tx.serveLock(key) // those ahead may all have given up
	}
	if !l.Contended && l.Holders < ask.Acquire.Limit {
		l.Holders++
		tx.reserve(b, ask, granted(key))
		tx.Save(lockPrefix+key, l, 0)
		return
	}
	l.Contended = true
	tx.join(b, ask, lockPrefix+key)
	tx.Save(lockPrefix+key, l, tx.DueOf(lockPrefix+key))
}

// Release gives up a place among a key's holders.
func (tx *Tx) Release(key string) {
	if l := store.Load[lock](tx.Tx, lockPrefix+key); l != nil {
		l.Holders--
		tx.serveLock(key)
	}
}

func (tx *Tx) serveLock(key string) {
	name := lockPrefix + key
	l := store.Load[lock](tx.Tx, name)
	if l == nil {
		return
	}
	for l.Contended {
		b, empty := tx.first(name)
		if empty {
			l.Contended = false
			break
		}
		if b == nil || tx.Full() {
			tx.Save(name, l, tx.Now)
			return
		}
		if ask := AskOf(b); ask.Acquire == nil {
			tx.Deliver(b, damaged)
		} else if l.Holders < ask.Acquire.Limit {
			l.Holders++
			tx.Deliver(b, granted(key))
		} else {
			break
		}
	}
	if l.Holders <= 0 && !l.Contended {
		tx.Drop(name)
	} else {
		tx.Save(name, l, 0)
	}
}
