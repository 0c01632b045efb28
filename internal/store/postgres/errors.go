package postgres

import (
	"cmp"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/bide/bide/internal/store"
)

// The SQLSTATEs that are told apart.
const (
	notSupported     = "0A000"
	readOnly         = "25006"
	readsChanged     = "40001"
	diskFull         = "53100"
	noConnections    = "53300"
	lockNotAvailable = "55P03"
	terminated       = "57P01"
	cannotConnectNow = "57P03"
)

var reasons = map[string]string{
	readOnly:         "the database is read-only",
	diskFull:         "the database's disk is full",
	noConnections:    "the database has no connection to spare",
	lockNotAvailable: "another transaction keeps a lock in the database, as one does that waits for a synchronous standby",
	terminated:       "the database has ended the connection",
	cannotConnectNow: "the database is starting or shutting down",
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// classify counts every error as one that may pass, except those in which the
// database has objected to the statement or its data.
func classify(err error) error {
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		reason := "the database cannot be reached"
		if strings.Contains(err.Error(), "read only connection") { // pgx has no value for it
			reason = reasons[readOnly]
		}
		return &store.Unavailable{Reason: reason, Cause: err, Rejected: pgconn.SafeToRetry(err)}
	}
	switch failure.Code[:2] {
	case "21", "22", "23", "54", "XX":
		return err
	}
	reason := cmp.Or(reasons[failure.Code], "the database refused with SQLSTATE "+failure.Code)
	// After a fatal error, such as a shutdown, the commit may have been made all the same.
	return &store.Unavailable{Reason: reason, Cause: err, Rejected: failure.SeverityUnlocalized == "ERROR"}
}
