package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/figures"
)

// ErrEmpty is the error of releasing a month that would show nobody anything.
var ErrEmpty = errors.New("none of its payments was at a machine that had a partner on the day")

// Make works an edition out from a reader who sees everything, and stores it if approve lets it. Only one process at a
// time may make editions, and none that exists.
func Make(ctx context.Context, r *figures.Reader, blobs blob.Folder, e Edition, approve func(Summary) error) (Summary, error) {
	days, err := model.ParseMonth(e.Month)
	if err != nil {
		return Summary{}, err
	}
	spec := r.Config.Indicators.Spec
	about := About{
		Format: format, Edition: e, Revision: r.Tx.Head.Revision, ReleasedAt: time.Now().Truncate(time.Second), Currency: spec.Currency,
		Places: r.Type.Attributes.Named(spec.Amount).Places(), GroupBy: spec.GroupBy, Bands: spec.Bands, ReturningMonths: spec.ReturningMonths, Withhold: spec.Withhold,
	}
	var first *File
	if e.Number > 1 {
		if first, err = Open(ctx, blobs, Edition{e.Month, 1}); err != nil {
			return Summary{}, err
		}
		defer first.Close()
		if first.Currency != about.Currency || first.Places != about.Places {
			return Summary{}, fmt.Errorf("%s was released in %s with %d decimal places, and cannot be restated in another unit", e.Month, first.Currency, first.Places)
		}
		about.RestatedAt, about.ReleasedAt = about.ReleasedAt, first.ReleasedAt
		about.Bands, about.ReturningMonths, about.Withhold = first.Bands, first.ReturningMonths, first.Withhold
	}
	d, err := newDraft(ctx, blobs, about, first)
	if err != nil {
		return Summary{}, err
	}
	defer d.close()
	if err := eachGroup(ctx, r, days, d.add); err != nil {
		return Summary{}, err
	}
	if d.Partners == 0 && first == nil {
		return Summary{}, ErrEmpty
	}
	if err := d.finish(); err != nil {
		return Summary{}, err
	}
	if err := approve(d.Summary); err != nil {
		return Summary{}, err
	}
	// This shows the edition to partners, whole or not at all.
	return d.Summary, blobs.PutFile(d.about.key(), d.path)
}
