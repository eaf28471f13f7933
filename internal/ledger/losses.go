package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Loss is how many lines of one day a file would replace, and with how many.
type Loss struct {
	Day           model.Date
	Before, After int64
}

// Losses returns what the parts of a load, which is not in the manifest, would replace on each of their days.
func (l *Ledger) Losses(ctx context.Context, tx *store.Tx, f *feed.Feed, parts []*store.ListedPart) (losses []Loss, err error) {
	manifest, byDay := l.newStack(tx, f), groupBy(parts, func(p *store.ListedPart) model.Date { return p.Day })
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		live, err := manifest.live(around(day, 0))
		if err != nil {
			return nil, err
		}
		own := byDay[day]
		older, _ := split(live, func(p *store.ListedPart) bool {
			return p.Oldest < own[0].Oldest && f.IssueOf(p.File) == f.IssueOf(own[0].File)
		})
		loss := Loss{day, totalOf(older), totalOf(own)}
		if loss.Before > loss.After && len(f.Replaces.Attributes) > 0 {
			if err := l.row(ctx, "SELECT count(*) FROM "+manifest.relation(older)+" x JOIN "+manifest.scopes(own), &loss.Before); err != nil {
				return nil, err
			}
		}
		losses = append(losses, loss)
	}
	return losses, nil
}
