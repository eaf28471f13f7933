package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/nayose-mdm/nayose/internal/ledger"
)

const (
	// A serving hub compacts a day once it has crowd small parts, looks for those every tidyEvery, and sweeps every sweepEvery.
	crowd      = 16
	tidyEvery  = 5 * time.Second
	sweepEvery = time.Hour
)

func (h *Hub) movementDuties() []duty {
	return []duty{{kind: "tidy", work: h.keepTidy, standing: once}}
}

func (h *Hub) keepTidy(ctx context.Context, _ string) error {
	for swept := (time.Time{}); ; {
		if err := pause(ctx, tidyEvery); err != nil {
			return err
		}
		_, err := h.upkeep(ctx, func(ctx context.Context, u *ledger.Upkeep) error {
			if err := u.Tidy(ctx, crowd); err != nil || time.Since(swept) < sweepEvery {
				return err
			}
			swept = time.Now()
			return u.Sweep(ctx, ledger.Grace)
		})
		if err != nil {
			return err
		}
	}
}

// upkeep runs in one process at a time.
func (h *Hub) upkeep(ctx context.Context, run func(context.Context, *ledger.Upkeep) error) (Tidied, error) {
	lock, err := h.store.Lock(ctx, "ledger upkeep")
	if err != nil {
		return Tidied{}, err
	}
	defer lock.Release()
	u := &ledger.Upkeep{Ledger: h.ledger, Store: h.store}
	err = run(lock, u)
	return u.Done, err
}

// Tidied counts what tidying the ledger did.
type Tidied = ledger.Tidied

// Grace is how long a file that no manifest names is kept by default. No reader lasts that long.
const Grace = ledger.Grace

// TidyLedger completes the accounts of repeated lines, compacts small parts, and removes the files that no manifest has
// named for a time. It changes no figure.
func (c *Caller) TidyLedger(ctx context.Context, grace time.Duration) (Tidied, error) {
	if err := c.Operator(ctx); err != nil {
		return Tidied{}, err
	}
	if grace < 0 {
		return Tidied{}, fail(Invalid, "the time to keep files cannot be negative")
	}
	done, err := c.hub.upkeep(ctx, func(ctx context.Context, u *ledger.Upkeep) error {
		if err := u.Tidy(ctx, 2); err != nil {
			return err
		}
		return u.Sweep(ctx, grace)
	})
	if err != nil {
		return done, err
	}
	return done, c.note(ctx, eventTidy, "ledger", fmt.Sprintf("%d parts compacted, %d files removed", done.Compacted, done.Removed))
}
