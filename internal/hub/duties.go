package hub

import (
	"context"
	"slices"

	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/config"
)

// A duty is one kind of work that a serving hub does by itself. Its key says on what, such as a feed's name. Work under
// one kind and key runs in one process at a time, must be safe to repeat, and is tried again with back-off if it fails.
type duty struct {
	kind string
	work func(ctx context.Context, key string) error
	// workers, unless zero, makes it a kind of job, and is how many of those one process runs at once.
	workers int
	// schedules gives the keys whose jobs start by the clock.
	schedules func(*config.Config) map[string]schedule.Cron
	// standing gives the keys for which work runs until its context ends, which it does when the configuration changes.
	standing func(*config.Config) []string
	// everywhere lets standing work run in every process at once.
	everywhere bool
	// stalled, if set, reports whether standing work is still in the trouble of its last failure, though it runs.
	stalled func(ctx context.Context, key string) bool
	// blame, if set, adds to the alert of a failure what the key stands for.
	blame func(cfg *config.Config, key string, alert *Alert)
}

// once is the standing keys of a duty that a hub has only one of.
func once(*config.Config) []string { return []string{""} }

func (h *Hub) duties() []duty {
	return slices.Concat(
		h.loadDuties(), h.pullDuties(), h.subscriberDuties(), h.targetDuties(), h.alertDuties(),
		h.movementDuties(), h.writeOffDuties(), h.reconciliationDuties(), h.retentionDuties(), h.figureDuties(),
		h.releaseDuties(), h.refillDuties(),
		[]duty{{kind: "schedule", work: h.startDue, standing: once}, {kind: "metrics", work: h.reportShared, standing: once}},
	)
}
