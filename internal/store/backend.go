package store

import (
	"context"
)

// Backend is a database. The SQL is shared: it numbers its parameters $1, $2
// and passes a list of integers or of keys as `= ANY($1)`.
type Backend interface {
	Querier
	// Begin starts a transaction and runs its first reads, all in one round trip.
	Begin(ctx context.Context, b Beginning) (Transaction, error)
	// Now is the database's clock, in Unix microseconds.
	Now() int64
	// Peers is nil if no other server can use the store.
	Peers() Peers
	Close() error
}

// Beginning is how a transaction starts.
type Beginning struct {
	Reads []Read
	// Optimistic reads without the write lock. The transaction takes that only in the round
	// trip of its commit, and until then may only write. Only a backend with peers is asked for it.
	Optimistic bool
	// Patient gives the transaction longer before other servers take it for frozen.
	Patient bool
}

// Read is a query, with what is done with each of its rows.
type Read struct {
	SQL  string
	Args []any
	Each func(Row) error
}

// NumberBlock is how many numbers [Transaction.Numbers] sets aside.
const NumberBlock = 1 << 20

// Querier reads.
type Querier interface {
	Query(ctx context.Context, sql string, args []any, each func(Row) error) error
}

// Row is one row of a result.
type Row interface{ Scan(dest ...any) error }

// Transaction changes the store under the write lock. Its writes may be held back until the next
// Query or the Commit, which then reports their failure.
type Transaction interface {
	Querier
	// Now is the database's clock, read after the first reads.
	Now() int64
	// Numbers is the number after which the transaction has a block of its own, above that of
	// every transaction whose writes it has read. It is 0 where no two transactions overlap.
	Numbers() int64
	Exec(ctx context.Context, sql string, args []any) error
	// Bulk writes rows of int64, string and []byte values, no two with one key.
	// They are laid end to end in values.
	Bulk(ctx context.Context, b *Bulk, values []any) error
	// Commit returns once the transaction is on disk.
	Commit(ctx context.Context) error
	Rollback()
}

// Peers are the servers that share a store.
type Peers interface {
	// Beat says that this server is alive, and returns its part of the due work.
	Beat(ctx context.Context) (Share, error)
	// Alone reports whether the latest Beat found no other server.
	Alone() bool
	// Leave hands this server's part to the others at once.
	Leave(ctx context.Context) error
	// Hint tells the other servers, unreliably, that there is news, and Hints receives theirs.
	Hint()
	Hints() <-chan struct{}
}

// Share is the Index-th of Of equal parts. Shares only spare servers from
// doing the same work: they may overlap without harm.
type Share struct{ Index, Of int64 }

// Verb is what a [Bulk] does with each row.
type Verb int

// The verbs. Add inserts a row or adds to the columns of the one with its key.
const (
	Insert Verb = iota
	Upsert
	Add
	Update
	Delete
)

// Bulk is a write of many rows, each of which lists its Key and then its Columns.
type Bulk struct {
	Verb         Verb
	Table        string
	Key, Columns []string
}

// Width is the number of values in a row.
func (b *Bulk) Width() int { return len(b.Key) + len(b.Columns) }
