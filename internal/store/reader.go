package store

import "context"

// pageBytes ends a page of a list early, so that large values do not add up.
const pageBytes = 16 << 20

// Reader reads rows. Each query sees the store as it is at that moment.
type Reader struct {
	ctx context.Context
	db  Querier
	err error
}

// Read returns a reader for one task.
func (s *Store) Read(ctx context.Context) *Reader { return &Reader{ctx: ctx, db: s.backend} }

// Err is the first error. Results since then have been empty.
func (r *Reader) Err() error { return r.err }

// Fail records an error, unless there is an earlier one.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Reader) each(sql string, args []any, scan func(Row) error) {
	if r.err == nil {
		r.err = r.db.Query(r.ctx, sql, args, scan)
	}
}

func (r *Reader) row(sql string, args []any, dest ...any) {
	r.each(sql, args, func(row Row) error { return row.Scan(dest...) })
}

func (r *Reader) number(sql string, args ...any) (n int64) {
	r.row(sql, args, &n)
	return n
}

// record is a row that can be scanned into, and weighed.
type record[T any] interface {
	*T
	scan(Row) error
	size() int
}

type pageFull struct{}

func (pageFull) Error() string { return "the page is full" }

// page reads rows until they run out, or until they are heavy enough to make it stop short.
func page[T any, P record[T]](r *Reader, budget int, sql string, args ...any) (rows []*T, short bool) {
	r.each(sql, args, func(row Row) error {
		if budget < 0 {
			return pageFull{}
		}
		v := P(new(T))
		if err := v.scan(row); err != nil {
			return err
		}
		rows, budget = append(rows, v), budget-v.size()
		return nil
	})
	if r.err == (pageFull{}) { //nolint:errorlint // backends hand back the callback's own error
		r.err, short = nil, true
	}
	if r.err != nil {
		return nil, false
	}
	return rows, short
}

// upTo reads at most limit rows, which is the query's last parameter, and says whether more may follow.
func upTo[T any, P record[T]](r *Reader, limit int, sql string, args ...any) (rows []*T, more bool) {
	rows, short := page[T, P](r, pageBytes, sql, append(args, int64(limit+1))...)
	return rows[:min(limit, len(rows))], short || len(rows) > limit
}

func all[T any, P record[T]](r *Reader, sql string, args ...any) []*T {
	rows, _ := page[T, P](r, int(^uint(0)>>1), sql, args...)
	return rows
}

func one[T any, P record[T]](r *Reader, sql string, args ...any) *T {
	if rows := all[T, P](r, sql, args...); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// key is text as a parameter that is never NULL.
func key(text string) []byte { return append([]byte{}, text...) }

// optional is text as a parameter that is NULL when empty.
func optional(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// pastPrefix is the least key above all that start with prefix.
func pastPrefix(prefix string) []byte { return append(key(prefix), 0xff) } // never a byte of UTF-8
