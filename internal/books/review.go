package books

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A review is what is kept of a closed month's last valuation, to tell whether it must be valued again.
type review struct {
	// Closings are those that had closed or adjusted the month.
	Closings  []int64
	Footprint *footprint
}

// pending returns the adjustments, with no day, that every closed month needs and no close has frozen yet. Only the
// months that something has touched since their reviews are valued again.
func (r *Reading) pending() ([]writeoff.Adjustment, error) {
	key := fmt.Sprint("pending ", r.state.Key, " ", len(r.closings))
	if known, ok := r.cache.get(key).(frozen); ok {
		return known.adjustments, nil
	}
	rows, err := r.inbox.MonthReviews(r.ctx)
	if err != nil {
		return nil, err
	}
	stored, bearing := map[model.Date]store.MonthReview{}, map[model.Date][]int64{}
	for _, row := range rows {
		stored[row.Month] = row
	}
	for _, c := range r.closings {
		for _, month := range append([]model.Date{c.Month}, c.Basis.Adjusts...) {
			bearing[month] = append(bearing[month], c.ID)
		}
	}
	var then state
	untouched := map[model.Date]*footprint{}
	if decode(stored[0].Body, &then) {
		for month := range bearing {
			if kept := new(review); decode(stored[month].Body, kept) && slices.Equal(kept.Closings, bearing[month]) {
				untouched[month] = kept.Footprint
			}
		}
		if err := r.dropTouched(untouched, &then); err != nil {
			return nil, err
		}
	}
	var all frozen
	var changed []store.MonthReview
	for _, month := range slices.Sorted(maps.Keys(bearing)) {
		var found frozen
		if row := stored[month]; untouched[month] != nil {
			found, err = decodeFrozen(row.Pending)
		} else if found, row, err = r.review(month, bearing[month]); err == nil {
			changed = append(changed, row)
		}
		if err != nil {
			return nil, err
		}
		all.adjustments = append(all.adjustments, found.adjustments...)
	}
	r.cache.put(key, all, all.size())
	if then.Revision > r.state.Revision || then.Key == r.state.Key && changed == nil {
		return all.adjustments, nil
	}
	now, err := encode(r.state)
	if err != nil {
		return nil, err
	}
	return all.adjustments, r.inbox.SaveMonthReviews(r.ctx, stored[0].Body, now, changed)
}

// review values a closed month again, and compares it with what its closes and their adjustments have booked.
func (r *Reading) review(month model.Date, closings []int64) (found frozen, row store.MonthReview, err error) {
	booked, period := writeoff.Booked{}, model.MonthOf(month)
	lines, err := r.size([]model.Period{period})
	if err := cmp.Or(err, r.afford(lines)); err != nil {
		return found, row, err
	}
	for _, c := range r.closings {
		file := c.Files.Adjustments
		if c.Month == month {
			file = c.Files.Lines
		} else if !slices.Contains(c.Basis.Adjusts, month) {
			continue
		}
		content, err := r.frozen(file)
		if err != nil {
			return found, row, err
		}
		if c.Month == month {
			booked.Close(c.Bottler, content.lines)
		}
		for _, a := range content.adjustments {
			if period.Holds(a.Line().Date) {
				booked.Adjust(a)
			}
		}
	}
	valuations, err := r.valuations(period)
	if err != nil {
		return found, row, err
	}
	fresh := valuations[period]
	found.adjustments = booked.Pending(slices.Concat(fresh.Lines, fresh.Scrapped))
	var pending bytes.Buffer
	if found.size() > 0 {
		if err := found.encode(&pending); err != nil {
			return found, row, err
		}
	}
	body, err := encode(review{closings, fresh.footprint})
	return found, store.MonthReview{Month: month, Body: body, Pending: pending.Bytes()}, err
}

func encode(value any) ([]byte, error) {
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(value)
	return body.Bytes(), err
}

// decode reports whether the body could be read. One that cannot only costs a valuation.
func decode(body []byte, into any) bool {
	return gob.NewDecoder(bytes.NewReader(body)).Decode(into) == nil
}
