package hub

import (
	"context"

	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// readEarly returns nil unless decoding a large file while it is kept is likely to pay: its sender waits for the outcome
// anyway, and no file of its name and time has come before, as one that is sent again would have.
func (h *Hub) readEarly(ctx context.Context, f *feed.Feed, r store.Receipt) *applier.Early {
	if !r.Awaited || f.Type == nil || f.Tokenises() {
		return nil
	}
	if known, err := h.store.Inbox.HasNamesake(ctx, &r); known || err != nil {
		return nil
	}
	attempts, err := h.prepare(ctx, []*store.Receipt{&r})
	if err != nil || attempts[0].err != nil {
		return nil
	}
	return attempts[0].delivery.ReadEarly(ctx, h.blobs, attempts[0].configuration)
}
