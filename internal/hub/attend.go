package hub

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	attendingLock = "attending"
	// maxAttended is how long a load is left to a command that lives, should that have been suspended.
	maxAttended = 10 * time.Minute
)

// Attend asks serving hubs to leave awaited loads alone until leave is called or this process dies, since their sender can
// apply several in one revision. It is only a matter of speed, so it does nothing if another process attends.
func (c *Caller) Attend(ctx context.Context) (leave func()) {
	if lock, _ := c.hub.store.TryLock(ctx, attendingLock); lock != nil {
		return lock.Release
	}
	return func() {}
}

// attended reports whether a pending load is best left to the command that sent it.
func (h *Hub) attended(ctx context.Context, r *store.Receipt) bool {
	if !r.Awaited || r.Failures > 0 || time.Since(time.Unix(r.ReceivedAt, 0)) > maxAttended {
		return false
	}
	lock, err := h.store.TryLock(ctx, attendingLock)
	if lock != nil {
		lock.Release()
	}
	return lock == nil && err == nil
}
