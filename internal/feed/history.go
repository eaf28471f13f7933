package feed

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Moment places a change in its source's own time. Moments are totally ordered, and not by arrival.
type Moment struct {
	// Time is in Unix seconds.
	Time     int64
	Sequence int64
	// Hash is the start of the load's content hash.
	Hash int64
	Row  int64
}

// Compare orders moments.
func (m Moment) Compare(other Moment) int {
	return cmp.Or(cmp.Compare(m.Time, other.Time), cmp.Compare(m.Sequence, other.Sequence),
		cmp.Compare(m.Hash, other.Hash), cmp.Compare(m.Row, other.Row))
}

// A Change is what one load said of one record. Changes are never updated.
type Change struct {
	Record model.RecordID
	Load   model.LoadID
	Feed   string
	// Serial grows each time that the hub reads a file.
	Serial int64
	Moment
	Body string
}

// A Claim is what a load says beyond its changes.
type Claim struct {
	Load       model.LoadID
	Feed, File string
	Serial     int64
	Moment
	// Undone loads say nothing, though other loads may repeat their changes.
	Undone bool
	// Asserted holds every record that the load named, unchanged and quarantined ones included.
	Asserted *roaring.Bitmap
	// Repeated holds the records for which it stored no change, because it said what Precedent did. That keeps a daily
	// snapshot small, while a late file or an undo still finds that the source said so again.
	Repeated *roaring.Bitmap
	// Complete marks a snapshot whose omissions retire records, within Scopes, which are sorted, unless that is nil.
	Complete bool
	Scopes   []string
}

// Precedent returns the change that a load repeats, or would: of those that its feed had stored when the load was
// read, the last before it.
func (c *Claim) Precedent(changes []Change) *Change {
	var last *Change
	for i := range changes {
		change := &changes[i]
		if change.Feed == c.Feed && change.Serial < c.Serial && change.Compare(c.Moment) < 0 && (last == nil || change.Compare(last.Moment) > 0) {
			last = change
		}
	}
	return last
}

// An Issue is what a file and its re-issues share.
type Issue struct{ feed, name string }

// Issue returns the issue of one of the feed's files, packed or not.
func (f *Feed) Issue(file string) Issue { return Issue{f.Name, unwrap.Name(file)} }

// Whole reports whether a load of the feed can change records that it does not name.
func (f *Feed) Whole() bool { return f.Snapshot || f.ReissueReplaces }

// A History folds the changes of one entity's records. It is safe for concurrent use.
type History struct {
	// Written is set before the first fold.
	Written Written

	feeds map[string]*Feed
	// claims has each source's that stand, in its own order.
	claims map[string][]standing
	undone map[model.LoadID]bool
}

// A standing is a claim that counts, with the step that its load takes.
type standing struct {
	*Claim
	step step
	span span
}

// NewHistory takes the claims of at least those loads that are of a Whole feed, repeat a record or were undone. A load
// that a re-issue replaces says as little as an undone one.
func NewHistory(feeds map[string]*Feed, claims []*Claim) *History {
	h := &History{feeds: feeds, claims: map[string][]standing{}, undone: map[model.LoadID]bool{}}
	newest := map[Issue]*Claim{}
	for _, claim := range claims {
		if !claim.Undone && feeds[claim.Feed].ReissueReplaces {
			if issue := feeds[claim.Feed].Issue(claim.File); newest[issue] == nil || claim.Compare(newest[issue].Moment) > 0 {
				newest[issue] = claim
			}
		}
	}
	for _, claim := range claims {
		if claim.Undone || feeds[claim.Feed].ReissueReplaces && newest[feeds[claim.Feed].Issue(claim.File)] != claim {
			h.undone[claim.Load] = true
		} else {
			f := feeds[claim.Feed]
			h.claims[f.Source] = append(h.claims[f.Source], standing{Claim: claim, step: step{Moment: claim.Moment, feed: f, load: claim.Load}})
		}
	}
	for _, claims := range h.claims {
		slices.SortStableFunc(claims, func(a, b standing) int { return a.step.compare(b.step) })
	}
	return h
}

// A step is one time that a source spoke of a record.
type step struct {
	Moment
	feed *Feed
	load model.LoadID
	body string
}

func (s step) compare(other step) int {
	if c := s.Compare(other.Moment); c != 0 {
		return c
	}
	return cmp.Compare(s.feed.Name, other.feed.Name)
}

func (s step) day() model.Date { return s.feed.dayOf(s.Time) }

// steps appends the changes that stand, in their source's order.
func (h *History) steps(steps []step, changes []Change) []step {
	for _, change := range changes {
		if !h.undone[change.Load] {
			steps = append(steps, step{change.Moment, h.feeds[change.Feed], change.Load, change.Body})
		}
	}
	slices.SortStableFunc(steps, step.compare)
	return steps
}
