// Package retention removes the raw files and the history that the configuration no longer wants kept. It changes no
// current record, no line of the ledger and no closed period.
package retention

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Run applies the settings once. Only one may be under way at a time.
type Run struct {
	Store *store.Store
	Blobs blob.Folder
	// Readers returns those whose events must wait for them.
	Readers func(context.Context) ([]Reader, error)
	// Trial only counts.
	Trial bool
	Done  Outcome
}

// A Reader needs every version after its own.
type Reader struct {
	Name    string
	Version int64
}

// An Outcome is what a run removed, or would.
type Outcome struct {
	Files, Bytes int64
	// FaultyFiles counts the old ones that stay for their quarantined or corrected rows.
	FaultyFiles int
	// Postponed says that a backup is under way, so that the next run frees the files' room.
	Postponed bool
	Versions  int64
	// Horizon is now the oldest revision that can be read, or zero if it has not moved.
	Horizon model.Revision
	// HeldBy names the reader for which more history stays than the settings ask for.
	HeldBy string
}

// Apply applies a configuration's settings as of a time.
func (r *Run) Apply(ctx context.Context, cfg *config.Config, now time.Time) error {
	spec, ago := cfg.Spec.Retention, func(days int) time.Time { return now.AddDate(0, 0, -days) }
	if spec.RawFileDays != nil {
		if err := r.dropFiles(ctx, cfg, ago(*spec.RawFileDays)); err != nil {
			return err
		}
	}
	if !r.Trial {
		if err := r.removeFiles(ctx); err != nil {
			return err
		}
	}
	if spec.HistoryDays == nil {
		return nil
	}
	return r.dropHistory(ctx, ago(max(*spec.HistoryDays, *spec.EventDays)))
}
