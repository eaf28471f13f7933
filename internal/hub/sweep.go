package hub

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/publish"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A statement is what a sweep finds of one ID.
type statement struct {
	id model.GoldenID
	// numbers are those of all its versions, and at is the index of the one at the subscriber's place, or -1.
	numbers []int64
	at      int
	// record is that version through the present lens, and version is when that last changed.
	record  *Record
	version int64
	// held is the ID's entity, if the subscriber may hold the record, and stale says that it may hold another than this.
	held  string
	stale bool
}

// sweep states the next IDs' records as they were at the subscriber's place. Versions never change, so pages that are read
// in separate transactions are of one moment.
func (f *follower) sweep(now lens, place *publish.Place) (page publish.Page, err error) {
	page.End, page.More = place.Mark, true
	first, err := now.tx.GoldenAfter(place.Swept)
	if err != nil {
		return page, err
	}
	page.End.Swept = min(first+config.MaxBatch-1, now.tx.Head.LastGolden)
	page.Swept = page.End.Swept == now.tx.Head.LastGolden
	statements, versions, err := now.statements(place, first, page.End.Swept)
	if err != nil {
		return page, err
	}
	for _, earlier := range place.Lenses[:len(place.Lenses)-1] {
		then, err := f.through(now, earlier.Configuration)
		if err == nil && !place.Sweep.Whole {
			err = then.compareAtPlace(statements, versions)
		}
		if err == nil {
			err = then.compareAround(now, statements, earlier.Reach, place.Sweep.Whole)
		}
		if err != nil {
			return page, err
		}
	}
	revision, err := now.tx.RevisionOfVersion(place.Version)
	for _, s := range statements {
		kind, cause := s.kind(place.Sweep.Whole)
		if kind == "" {
			continue
		}
		change := &publish.Change{
			Entity: s.held, Epoch: place.Epoch, Version: s.version, Revision: cmp.Or(revision, &store.Revision{}).ID, Cause: cause,
			Record: s.record.published(s.version),
		}
		if s.record != nil {
			change.Entity = s.record.Entity
		}
		change.ID = s.id.Format(change.Entity)
		m := publish.Message{
			ID: fmt.Sprintf("%d-%s", place.Epoch, change.ID), Kind: kind, Subject: change.ID, Time: place.Sweep.Started.In(now.config.Zone),
			Revision: change.Revision, Change: change, Mark: place.Mark,
		}
		m.Mark.Swept = s.id
		page.Messages = append(page.Messages, m)
	}
	return page, err
}

// kind is blank if the subscriber needs no event.
func (s *statement) kind(whole bool) (kind, cause string) {
	if cause = "policy"; whole {
		cause = config.StartSnapshot
	}
	switch {
	case s.record != nil && whole:
		kind = config.StartSnapshot
	case !s.stale:
	case s.record != nil && s.held == "":
		kind = kindEntered
	case s.record != nil:
		kind = string(store.Updated)
	case s.held != "":
		kind = kindLeft
	}
	return kind, cause
}

// statements returns those of a range of IDs, and their versions at the place.
func (l lens) statements(place *publish.Place, first, last model.GoldenID) (statements []*statement, versions []*store.Version, err error) {
	numbers, err := l.tx.VersionNumbers(first, last)
	if err != nil {
		return nil, nil, err
	}
	var wanted []int64
	for id := first; id <= last; id++ {
		later, _ := slices.BinarySearch(numbers[id], place.Version+1)
		if statements = append(statements, &statement{id: id, numbers: numbers[id], at: later - 1}); later > 0 {
			wanted = append(wanted, numbers[id][later-1])
		}
	}
	if versions, err = l.versionsNumbered(wanted); err != nil {
		return nil, nil, err
	}
	records, changed, err := l.atPlace(statements, versions)
	if err != nil {
		return nil, nil, err
	}
	for i, s := range statements {
		s.record, s.version = records[i], changed[i]
	}
	return statements, versions, nil
}

// atPlace returns each statement's record through the lens, and when that last changed.
func (l lens) atPlace(statements []*statement, versions []*store.Version) ([]*Record, []int64, error) {
	seen, err := l.past(l.wanted(versions))
	if err != nil {
		return nil, nil, err
	}
	records := make([]*Record, len(statements))
	for i, s := range statements {
		if s.at >= 0 {
			records[i] = seen[s.numbers[s.at]]
		}
	}
	changed, err := l.lastChanged(records)
	return records, changed, err
}

// compareAtPlace marks the records that this earlier lens showed otherwise, or under a version that no event will follow.
func (l lens) compareAtPlace(statements []*statement, versions []*store.Version) error {
	records, changed, err := l.atPlace(statements, versions)
	if err != nil {
		return err
	}
	for i, s := range statements {
		if s.stale = s.stale || changed[i] != s.version || !looksAlike(records[i], s.record); records[i] != nil {
			s.held = records[i].Entity
		}
	}
	return nil
}

// compareAround marks the records of which this earlier lens may have sent other versions that need putting right: those
// past the saved place, as before a crash or a replay. A snapshot ends all that the subscriber can ever have held.
func (l lens) compareAround(now lens, statements []*statement, reach int64, whole bool) error {
	var numbers []int64
	byID := map[model.GoldenID]*statement{}
	for _, s := range statements {
		for i, number := range s.numbers {
			if number <= reach && (whole && s.record == nil || !whole && i > s.at) {
				numbers, byID[s.id] = append(numbers, number), s
			}
		}
	}
	for some := range slices.Chunk(numbers, config.MaxBatch) {
		versions, err1 := l.versionsNumbered(some)
		was, err2 := l.past(l.wanted(versions))
		is, err3 := now.past(now.wanted(versions))
		if err := cmp.Or(err1, err2, err3); err != nil {
			return err
		}
		for _, version := range versions {
			if sent := was[version.Number]; sent != nil && (whole || !looksAlike(sent, is[version.Number])) {
				byID[version.ID].held, byID[version.ID].stale = sent.Entity, true
			}
		}
	}
	return nil
}
