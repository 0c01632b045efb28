package postgres

import (
	"sync/atomic"
	"time"
)

// nowSQL is the database's time in Unix microseconds.
const nowSQL = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"

// clock follows the database's time on this machine's monotonic clock. It errs
// on the early side, so that no wait is seen to end before it does.
type clock struct {
	origin time.Time
	offset atomic.Int64
}

func (c *clock) ticks() int64 { return time.Since(c.origin).Microseconds() }

func (c *clock) now() int64 { return c.ticks() + c.offset.Load() }

// observe takes in a time that the database read after the tick asked.
func (c *clock) observe(databaseTime, asked int64) {
	least, most := databaseTime-c.ticks(), databaseTime-asked
	if offset := c.offset.Load(); offset < least || offset > most {
		c.offset.Store(least)
	}
}
