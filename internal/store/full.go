package store

import (
	"errors"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"
)

// Full reports whether an error is that of a full disk, under the hub's folder or its database.
func Full(err error) bool {
	if lite, is := errors.AsType[sqlite3.Error](err); is {
		return lite.Code == sqlite3.ErrFull || Full(lite.SystemErrno)
	}
	if postgres, is := errors.AsType[*pgconn.PgError](err); is {
		return postgres.Code == "53100"
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
