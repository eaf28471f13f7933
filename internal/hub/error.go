package hub

import (
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// A Problem is the kind of an Error.
type Problem int

// The problems.
const (
	// Unauthenticated is a missing, unknown, expired or revoked token.
	Unauthenticated Problem = iota + 1
	Forbidden
	// NotFound is also what a subject gets for something that it may not see.
	NotFound
	// Invalid is a request that cannot be right as it stands.
	Invalid
	// Conflict is a request that the hub's present state refuses.
	Conflict
	// Waiting is a request that can succeed once the configuration has been applied, or the hub has its secret.
	Waiting
	// TooMany is a request beyond its subject's allowance.
	TooMany
	// TimedOut is a request that was stopped at its time limit.
	TimedOut
	// Unavailable is a request that can succeed once something outside the hub is back.
	Unavailable
	// Stale is a write whose If-Match or If-None-Match does not hold.
	Stale
)

// An Error is safe to show to the caller. Any other error from this package is the hub's own, and belongs in its log.
type Error struct {
	Problem Problem
	Err     error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func fail(problem Problem, format string, args ...any) error {
	return &Error{problem, fmt.Errorf(format, args...)}
}

func invalid(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Invalid, err}
}

// shown makes the applier's refusals fit to be shown.
func shown(err error) error {
	switch {
	case errors.Is(err, applier.ErrWaiting), errors.Is(err, secret.ErrMissing):
		return &Error{Waiting, err}
	case errors.As(err, &applier.Refusal{}):
		return &Error{Conflict, err}
	}
	return err
}
