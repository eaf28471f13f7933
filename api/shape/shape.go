// Package shape holds what GraphQL and REST both send, so that the two use the same words, cursors and error codes. What
// is absent is a nil pointer, and a date is YYYY-MM-DD.
package shape

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// Optional returns nil for a zero value.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Each converts a slice. The result is never nil, so that it is sent as an empty list.
func Each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func list[T any](items []T) []T { return append([]T{}, items...) }

// A Fault is an error as a client is told of it.
type Fault struct {
	Status        int
	Code, Message string
}

var faults = map[hub.Problem]Fault{
	hub.Unauthenticated: {Status: http.StatusUnauthorized, Code: "UNAUTHENTICATED"},
	hub.Forbidden:       {Status: http.StatusForbidden, Code: "FORBIDDEN"},
	hub.NotFound:        {Status: http.StatusNotFound, Code: "NOT_FOUND"},
	hub.Invalid:         {Status: http.StatusUnprocessableEntity, Code: "INVALID"},
	hub.Conflict:        {Status: http.StatusConflict, Code: "CONFLICT"},
	hub.Waiting:         {Status: http.StatusConflict, Code: "WAITING"},
	hub.TooMany:         {Status: http.StatusTooManyRequests, Code: "TOO_MANY"},
	hub.TimedOut:        {Status: http.StatusServiceUnavailable, Code: "TIMED_OUT"},
	hub.Unavailable:     {Status: http.StatusServiceUnavailable, Code: "UNAVAILABLE"},
	hub.Stale:           {Status: http.StatusPreconditionFailed, Code: "STALE"},
}

// FaultOf returns what may be said of an error. One that is the hub's own is logged, unless the client has gone.
func FaultOf(ctx context.Context, err error) Fault {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Fault{http.StatusRequestEntityTooLarge, "TOO_LARGE", fmt.Sprintf("the body is over the limit of %d bytes", large.Limit)}
	}
	if shown := hub.Tell(ctx, err); shown != nil {
		fault := faults[shown.Problem]
		fault.Message = shown.Error()
		return fault
	}
	if ctx.Err() == nil {
		slog.ErrorContext(ctx, "answering a request", "error", err)
	}
	fault := Fault{http.StatusInternalServerError, "INTERNAL", "internal error"}
	if id := RequestID(ctx); id != "" {
		fault.Message += "; the hub's log has it under the request " + id
	}
	return fault
}

// Invalid returns an error that tells the client what is wrong with its request.
func Invalid(format string, args ...any) error {
	return &hub.Error{Problem: hub.Invalid, Err: fmt.Errorf(format, args...)}
}

// NotFound returns the error for something that is absent or hidden.
func NotFound(format string, args ...any) error {
	return &hub.Error{Problem: hub.NotFound, Err: fmt.Errorf(format, args...)}
}
