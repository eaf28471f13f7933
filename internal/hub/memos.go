package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
)

// A Figure is something that is too costly to work out for each request, as it was last worked out for the subject's
// view. A serving hub brings it up to date in the background, when it has been asked for.
type Figure[T any] struct {
	Value T
	// Revision is the one that Value is of. It is zero while there is no value yet.
	Revision model.Revision
	// Behind says that a newer value is to come.
	Behind bool
}

const (
	// figureWait is how quick a figure must have been for a request to wait for it, and half of how long that waits.
	figureWait = 25 * time.Millisecond
	// figureRest is how many times as long as it took a figure is left alone, so that a busy hub spends little on it.
	figureRest = 10
	maxFigures = 512
)

// memos holds each *memo, *errand and recount's days by its view and name, and the work that waits.
type memos struct {
	known            *lru.Cache[string, any]
	waiting, errands chan func(context.Context)
}

func newMemos() memos {
	known, _ := lru.New[string, any](maxFigures) // It fails only for a size below one.
	return memos{known, make(chan func(context.Context), maxFigures), make(chan func(context.Context), maxFigures)}
}

// figureDuties has two workers of each kind, so that quick work can pass slow work, and no errand waits for a figure.
func (h *Hub) figureDuties() []duty {
	workers := func(kind string, queue chan func(context.Context)) duty {
		two := func(*config.Config) []string { return []string{"1", "2"} }
		return duty{kind: kind, standing: two, everywhere: true, work: func(ctx context.Context, _ string) error {
			for ctx.Err() == nil {
				select {
				case work := <-queue:
					work(ctx)
				case <-ctx.Done():
				}
			}
			return nil
		}}
	}
	return []duty{workers("figures", h.visitors.memos.waiting), workers("errands", h.visitors.memos.errands)}
}

type memo[T any] struct {
	mutex    sync.Mutex
	value    T
	err      error
	revision model.Revision
	day      model.Date
	took     time.Duration
	// asked is when the work was last asked for, and rested when it may be again.
	asked, rested time.Time
	// done is closed when the work that is under way ends, and is nil while there is none.
	done chan struct{}
}

// figure returns the last value of some work, and has it done again if the hub or the date has moved on. Subjects share
// a value only if they have the same claims under the same configuration, so work must not depend on a subject's name.
func figure[T any](v *View, name string, work func(*View) (T, error)) (Figure[T], error) {
	all, fresh, caller, configuration := v.caller.hub.visitors.memos, &memo[T]{}, v.caller, v.tx.Head.Configuration
	key := fmt.Sprintf("figure %s %d %s", v.claims, configuration, name)
	all.known.ContainsOrAdd(key, fresh)
	m := fresh
	if known, ok := all.known.Get(key); ok {
		m = known.(*memo[T])
	}
	behind := func() bool { return m.revision < v.revision || m.day < v.today }
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if behind() && m.done == nil && (m.took < figureWait || time.Now().After(m.rested)) {
		select {
		case all.waiting <- func(ctx context.Context) { m.refresh(ctx, caller, configuration, work) }:
			m.done, m.asked = make(chan struct{}), time.Now()
		default:
		}
	}
	if done := m.done; done != nil && behind() && m.took < figureWait {
		// A request waits only once, however many figures it shows, and not for work that has proved slow.
		wait := 2*figureWait - max(time.Since(v.opened), time.Since(m.asked))
		m.mutex.Unlock()
		select {
		case <-done:
		case <-time.After(wait):
		}
		m.mutex.Lock()
	}
	return Figure[T]{m.value, m.revision, behind()}, m.err
}

func (m *memo[T]) refresh(ctx context.Context, caller *Caller, configuration model.Revision, work func(*View) (T, error)) {
	var value T
	began := time.Now()
	v, err := caller.View(ctx)
	defer func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		close(m.done)
		m.done, m.took = nil, time.Since(began)
		m.rested = time.Now().Add(figureRest * m.took)
	}()
	if err == nil {
		defer v.Close()
		if v.tx.Head.Configuration != configuration {
			return
		}
		value, err = work(v)
	}
	if ctx.Err() != nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.err = err; err == nil {
		m.value, m.revision, m.day = value, v.revision, v.today
	} else if !errors.As(err, new(*Error)) {
		slog.ErrorContext(ctx, "working out a figure", "error", err)
	}
}
