package hub

import (
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A MissingDelivery is one that a feed expects, and for which not enough loads stand.
type MissingDelivery struct {
	Feed, Source string
	// Date is the business date that it is for.
	Date model.Date
	// Due is when it is due, and Deadline when it is late. Either may be still to come.
	Due, Deadline time.Time
	// Lacks is such as "no file" or "only 1 of 2 files".
	Lacks string

	due feed.Due
}

func (m MissingDelivery) String() string {
	return fmt.Sprintf("%s has %s for %s, due %s", m.Feed, m.Lacks, m.Date, m.Due.Format("2006-01-02 15:04"))
}

// missingDeliveries returns what the feeds expect for some business dates and do not have, by feed and then by time.
// A load that is held, refused or undone is not had.
func missingDeliveries(tx *store.Tx, cfg *config.Config, dates model.Period) (missing []MissingDelivery, err error) {
	for _, name := range cfg.FeedNames() {
		f := cfg.Feeds[name]
		found, err := unmet(tx, f, f.Dues(dates))
		if err != nil {
			return nil, err
		}
		missing = append(missing, found...)
	}
	return missing, nil
}

// newestOfStream is how many of a stream's loads are looked at. It can have millions, and any later one will do.
const newestOfStream = 1000

func unmet(tx *store.Tx, f *feed.Feed, dues []feed.Due) (missing []MissingDelivery, err error) {
	if len(dues) == 0 {
		return nil, nil
	}
	to, limit := dues[len(dues)-1].Closes.Unix(), -1
	if f.CatchesUp() {
		to = store.Forever
	}
	if f.Streams() {
		limit = newestOfStream
	}
	loads, err := tx.StandingLoads(f.Name, dues[0].Opens.Unix(), to, limit)
	if err != nil {
		return nil, err
	}
	for _, due := range dues {
		if lacks := f.Lacks(due, loads); lacks != "" {
			missing = append(missing, MissingDelivery{f.Name, f.Source, due.Date, due.At, due.Deadline, lacks, due})
		}
	}
	return missing, nil
}

// maxExpectedYears bounds the dates that one request asks about.
const maxExpectedYears = 2

// MissingDeliveries returns what the feeds that the subject lists expect for some business dates, and do not have.
func (v *View) MissingDeliveries(dates model.Period) ([]MissingDelivery, error) {
	if dates.From == 0 || dates.To < dates.From || dates.To > dates.From.AddDays(maxExpectedYears*366) {
		return nil, fail(Invalid, "give a first and a last date, in that order and at most %d years apart", maxExpectedYears)
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	missing, err := missingDeliveries(v.tx, v.config, dates)
	return slices.DeleteFunc(missing, func(m MissingDelivery) bool { return !v.listsFeed(m.Feed) }), err
}
