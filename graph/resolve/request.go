// Package resolve holds the Go types to which the GraphQL schema is bound. The schema documents their methods.
package resolve

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A request holds one caller's view from its first read until it ends or writes.
type request struct {
	ctx    context.Context
	caller *hub.Caller

	mutex sync.Mutex
	open  *hub.View
}

type requestKey struct{}

// Begin returns the context in which to run one operation, and the function that must end it.
func Begin(ctx context.Context, caller *hub.Caller) (_ context.Context, end func()) {
	r := &request{ctx: ctx, caller: caller}
	return context.WithValue(ctx, requestKey{}, r), r.release
}

func requestOf(ctx context.Context) *request { return ctx.Value(requestKey{}).(*request) }

func (r *request) view() (*hub.View, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.open == nil {
		view, err := r.caller.View(r.ctx)
		if err != nil {
			return nil, err
		}
		r.open = view
	}
	return r.open, nil
}

func (r *request) release() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.open != nil {
		r.open.Close()
		r.open = nil
	}
}

// writer closes the view, so that the next read sees what is written. A mutation's fields run one at a time, each with
// all that it selects, so nothing is still reading.
func (r *request) writer() *hub.Caller {
	r.release()
	return r.caller
}

// read runs a function on the request's view.
func read[T any](r *request, from func(*hub.View) (T, error)) (result T, err error) {
	view, err := r.view()
	if err != nil {
		return result, err
	}
	return from(view)
}

// unless drops an error of one of the problems, for a field that is then null.
func unless(err error, problems ...hub.Problem) error {
	if shown, ok := errors.AsType[*hub.Error](err); ok && slices.Contains(problems, shown.Problem) {
		return nil
	}
	return err
}

// given returns an optional argument, or zero.
func given[T any](argument *T) (value T) {
	if argument != nil {
		value = *argument
	}
	return value
}

func during(from, to *model.Date) model.Period { return model.Period{From: given(from), To: given(to)} }
