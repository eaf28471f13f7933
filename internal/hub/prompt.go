package hub

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/books"
)

// A Result is what some work on the write-offs gave, or how far it has come.
type Result[T any] struct {
	Value T
	// Revision is the one that Value is of. It is older than the view's only if the hub changed while the work was done,
	// and zero while there is no value.
	Revision model.Revision
	Progress books.Progress
}

// errandPatience is how long an errand outlives the last request for it, and its outcome the work.
const errandPatience = 15 * time.Second

// promptly marks the context of a view whose readings of the books are prompt.
type promptly struct{}

// An errand is work that a request has left to the background, and will come back for.
type errand[T any] struct {
	asked atomic.Pointer[time.Time]
	// outcome is nil until the work has ended.
	outcome atomic.Pointer[errandOutcome[T]]
}

type errandOutcome[T any] struct {
	Result[T]
	err   error
	ended time.Time
}

// Promptly does some work in the view, unless that would have to wait for a large month to be valued or recounted.
// A serving hub then does it in a newer view, and a later call with the same name gets the result, once. That call gets
// it even if the hub has changed again, so a hub that changes all the time still answers.
func Promptly[T any](v *View, name string, work func(*View) (T, error)) (Result[T], error) {
	h, prompt := v.caller.hub, *v
	all, key := h.visitors.memos, fmt.Sprintf("errand %q %s %d %s", v.caller.subject.Name, v.claims, v.tx.Head.Configuration, name)
	prompt.ctx = context.WithValue(v.ctx, promptly{}, true)
	if value, err := work(&prompt); !errors.Is(err, books.ErrSlow) {
		all.known.Remove(key)
		return Result[T]{Value: value, Revision: v.revision}, err
	}
	known, _ := all.known.Get(key)
	if e, ok := known.(*errand[T]); ok {
		switch outcome := e.outcome.Load(); {
		case outcome == nil:
			e.asked.Store(new(time.Now()))
			return Result[T]{Progress: h.books.Progress()}, nil
		case time.Since(outcome.ended) < errandPatience:
			// A failure stays, or a page that shows it would only start the work again.
			if outcome.err == nil {
				all.known.Remove(key)
			}
			return outcome.Result, outcome.err
		}
	}
	e, caller, configuration := new(errand[T]), v.caller, v.tx.Head.Configuration
	e.asked.Store(new(time.Now()))
	select {
	case all.errands <- func(ctx context.Context) { e.run(ctx, caller, configuration, work) }:
		all.known.Add(key, e)
	default:
	}
	return Result[T]{Progress: h.books.Progress()}, nil
}

func (e *errand[T]) run(ctx context.Context, caller *Caller, configuration model.Revision, work func(*View) (T, error)) {
	// An outcome with no end is too old for any request, which then starts anew.
	var outcome errandOutcome[T]
	defer e.outcome.Store(&outcome)
	if time.Since(*e.asked.Load()) > errandPatience {
		return
	}
	v, err := caller.View(ctx)
	if err == nil {
		defer v.Close()
		if v.tx.Head.Configuration != configuration {
			return
		}
		outcome.Revision = v.revision
		outcome.Value, err = work(v)
	}
	if ctx.Err() == nil {
		outcome.err, outcome.ended = err, time.Now()
	}
}
