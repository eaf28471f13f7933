package shape

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nayose-mdm/nayose/internal/hub"
)

type deadlineKey struct{}

type deadline struct {
	timer     *time.Timer
	long      time.Duration
	prolonged atomic.Bool
}

// WithTimeLimit returns a context that is cancelled after the short time or, once it is prolonged, after the long one.
// FaultOf then gives the reason in place of whatever failed.
func WithTimeLimit(ctx context.Context, short, long time.Duration) (limited context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	d := &deadline{long: long}
	d.timer = time.AfterFunc(short, func() {
		err := fmt.Errorf("the request ran past its limit of %s and was stopped; ask for less at a time", short)
		if d.prolonged.Load() {
			err = fmt.Errorf("the request ran past its limit of %s and was stopped; a load or an act that had been stored will still be applied", long)
		}
		cancel(&hub.Error{Problem: hub.TimedOut, Err: err})
	})
	return context.WithValue(ctx, deadlineKey{}, d), func() {
		d.timer.Stop()
		cancel(nil)
	}
}

// Prolong gives a request the long time limit, for a write or a download.
func Prolong(ctx context.Context) {
	if d, ok := ctx.Value(deadlineKey{}).(*deadline); ok && !d.prolonged.Swap(true) {
		d.timer.Reset(d.long)
	}
}
