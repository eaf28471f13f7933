package books

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// ErrSlow is what a prompt reading returns rather than take seconds.
var ErrSlow = errors.New("a large month must be valued first")

// So many lines or versions, and a closed month's file of so many bytes, take a fraction of a second.
const quickLines, quickBytes = 20_000, 1 << 20

// afford stops a prompt reading that is about to work through many lines or versions.
func (r *Reading) afford(n int64) error {
	if r.Prompt && n > quickLines {
		return ErrSlow
	}
	return nil
}

// size returns no less than the number of write-offs in some periods.
func (r *Reading) size(periods []model.Period) (lines int64, err error) {
	if err := r.openShelves(); err != nil {
		return 0, err
	}
	for _, all := range slices.Concat(r.stock.lines, r.scrap.lines) {
		lines += all.Only(func(part *store.Part) bool {
			return part.WriteOff && slices.ContainsFunc(periods, func(p model.Period) bool { return p.Holds(part.Day) })
		}).AtMost
	}
	return lines, nil
}

// newestMonths returns the last few up to a day that end with write-offs, or nil if they are valued in no time.
func (r *Reading) newestMonths(today model.Date) ([]model.Period, error) {
	if err := r.openShelves(); err != nil {
		return nil, err
	}
	var last model.Date
	for _, part := range r.stock.parts {
		if part.WriteOff && part.Day <= today {
			last = max(last, part.Day)
		}
	}
	var months []model.Period
	for day := last; last != 0 && len(months) < warmPeriods; day = model.MonthOf(day).From.AddDays(-1) {
		months = append(months, model.MonthOf(day))
	}
	if lines, err := r.size(months); lines <= quickLines {
		return nil, err
	}
	return months, nil
}

// A Progress says how many of the steps of valuing some large months are done. All is zero while none is being valued.
type Progress struct{ Done, All int64 }

// A meter counts steps. A nil one counts nothing.
type meter struct{ done, all atomic.Int64 }

// stepsPerMonth are to draw its lines, to draw those that bear on them, to find their records and to value them.
const stepsPerMonth = 4

func (m *meter) reset(months int) {
	m.done.Store(0)
	m.all.Store(int64(months) * stepsPerMonth)
}

func (m *meter) step() {
	if m != nil {
		m.done.Add(1)
	}
}

// Progress tells of whichever reading is valuing large months.
func (c *Cache) Progress() Progress { return Progress{c.meter.done.Load(), c.meter.all.Load()} }
