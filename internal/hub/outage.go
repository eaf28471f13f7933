package hub

import (
	"context"
	"errors"
	"log/slog"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// outage logs, and returns what to tell a caller of, an error that passes once PostgreSQL, the bucket or Trino is back.
// It returns nil for any other.
func outage(ctx context.Context, err error) *Error {
	var what string
	switch {
	case errors.Is(err, blob.ErrBucket):
		what = "the hub cannot use its bucket"
	case errors.Is(err, ledger.ErrTrino):
		what = "the hub has no answer from Trino"
	case store.Away(err):
		what = "the hub has lost a connection, such as that to its database"
	default:
		return nil
	}
	slog.WarnContext(ctx, "answering a request", "error", err)
	return &Error{Unavailable, errors.New(what + "; try again later")}
}
