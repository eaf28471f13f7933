package ledger

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Held returns how many lines of each load a feed's files hold, by reading them. It passes each part that it cannot
// read to fault, and returns the number of parts too.
func (l *Ledger) Held(ctx context.Context, tx *store.Tx, f *feed.Feed, fault func(path string, err error)) (map[model.LoadID]int64, int, error) {
	manifest, held := l.newStack(tx, f), map[model.LoadID]int64{}
	parts, err := tx.PartsOn(f.Name, model.Period{})
	if err := cmp.Or(err, manifest.noteDead(parts, false)); err != nil {
		return nil, 0, err
	}
	for _, p := range parts {
		rows, err := CountRows(l.blobs, p.Part)
		if p.LoadID != 0 {
			held[p.LoadID] += rows
		} else if err == nil {
			err = l.countByLoad(ctx, manifest.scan([]*store.ListedPart{p}), held)
		}
		if err != nil {
			fault(p.Path, err)
		}
	}
	return held, len(parts), nil
}

func (l *Ledger) countByLoad(ctx context.Context, lines string, counts map[model.LoadID]int64) error {
	return l.each(ctx, "SELECT line_load, count(*) FROM "+lines+" x GROUP BY 1", func(rows *sql.Rows) error {
		var load model.LoadID
		var n int64
		err := rows.Scan(&load, &n)
		counts[load] += n
		return err
	})
}
