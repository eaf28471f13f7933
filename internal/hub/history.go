package hub

import (
	"cmp"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Event is a pair of versions of one golden record, as the subject sees them. To keep a copy, store After under ID,
// or delete ID when After is nil.
type Event struct {
	// Cursor resumes the change feed after this event.
	Cursor string
	Commit
	// Kind is created, updated, merged, split, retired, removed, entered or left. The last two are of the subject's view.
	Kind       string
	Entity, ID string
	// Related are the IDs that a merged one leads to, that a split one left, or that an updated one took records from.
	Related       []string
	Before, After *Record

	// number is the version's, and differences are set if there are both records.
	number      int64
	differences []Difference
}

const (
	kindEntered = "entered"
	kindLeft    = "left"
)

// A Commit says who made a revision, and why.
type Commit struct {
	Revision model.Revision
	At       time.Time
	// Cause is load, undo_load, redo_load, apply, or the kind of a steward's act.
	Cause string
	// Loads are, in an event, only those that had a part in it.
	Loads []model.LoadID
	Act   model.ActID
	Actor string
}

// Changes returns up to limit events that follow a cursor, in order, and the cursor to go on from. A blank cursor is the
// start. A page may be short, even empty, while more is true: changes that the subject cannot see are passed over. A
// cursor from when the subject saw otherwise is a Conflict, since no event would put its copy right.
func (v *View) Changes(cursor string, limit int) (events []Event, next string, more bool, err error) {
	if !v.May(access.Read) {
		return nil, "", false, fail(Forbidden, "no policy allows reading records")
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	after, err := v.readCursor(cursor)
	if err := cmp.Or(err, checkLimit(limit)); err != nil {
		return nil, "", false, err
	}
	const mostRounds = 20
	for round := 0; round < mostRounds && len(events) < limit && after < v.tx.Head.LastVersion; round++ {
		versions, err := v.versionsAfter(after, limit-len(events))
		if err != nil {
			return nil, "", false, err
		}
		found, err := v.events(versions)
		if err != nil {
			return nil, "", false, err
		}
		events, after = append(events, found...), versions[len(versions)-1].Number
	}
	return events, v.cursorAt(after), after < v.tx.Head.LastVersion, nil
}

func (v *View) versionsAfter(number int64, limit int) (versions []*store.Version, err error) {
	err = v.tx.VersionsAfter(number, limit, func(version *store.Version) { versions = append(versions, version) })
	return versions, err
}

func (v *View) versionsNumbered(numbers []int64) (versions []*store.Version, err error) {
	err = v.tx.Versions(numbers, func(version *store.Version) { versions = append(versions, version) })
	return versions, err
}

// History returns up to limit of the events of one ID, newest first, from a revision back; zero is the newest.
func (v *View) History(entity, id string, from model.Revision, limit int) (events []Event, err error) {
	if _, err := v.entity(entity); err != nil {
		return nil, err
	}
	if err := checkLimit(limit); err != nil {
		return nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for from = cmp.Or(from, v.Revision()); len(events) < limit; {
		versions, err := v.versionsOf(entity, id, from, limit-len(events))
		if err != nil || len(versions) == 0 {
			return events, err
		}
		found, err := v.events(versions)
		if err != nil {
			return nil, err
		}
		events, from = append(events, found...), versions[len(versions)-1].Revision-1
	}
	return events, nil
}

func (v *View) versionsOf(entity, id string, from model.Revision, limit int) (versions []*store.Version, err error) {
	err = v.tx.History(model.ParseGoldenID(entity, id), from, limit, func(version *store.Version) {
		if version.Entity == entity {
			versions = append(versions, version)
		}
	})
	return versions, err
}

// asOf returns a record as it was known at a revision, or nil. An ID that had been merged by then gives the record
// that it led to.
func (v *View) asOf(entity, id string, revision model.Revision) (*Record, error) {
	if _, err := v.entity(entity); err != nil || revision == 0 {
		return nil, err
	}
	past, err := v.At(revision)
	if err != nil {
		return nil, err
	}
	records, err := past.ByID(entity, id)
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

// Diff compares a record as it was known at two revisions. A zero to is the newest.
func (v *View) Diff(entity, id string, from, to model.Revision) ([]Difference, error) {
	before, err1 := v.asOf(entity, id, from)
	after, err2 := v.asOf(entity, id, cmp.Or(to, v.Revision()))
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	if before == nil && after == nil {
		return nil, fail(NotFound, "there was no %s at either revision", id)
	}
	return Differences(before, after), nil
}

// ParseTime reads a date with an optional time of day, in the hub's time zone unless it has an offset.
func (v *View) ParseTime(text string) (time.Time, error) {
	at, err := notation.ReadTime(text, "", v.config.Zone)
	return at, invalid(err)
}

// RevisionAt returns the last revision that had been committed by a time, or zero.
func (v *View) RevisionAt(at time.Time) (model.Revision, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	revision, err := v.tx.RevisionAt(at)
	if revision == nil {
		return 0, err
	}
	return revision.ID, err
}

// past returns versions by their numbers, each survived under the rules of its own revision.
func (v *View) past(versions []*store.Version) (records map[int64]*Record, err error) {
	adoptions := []model.Revision{v.tx.Head.Configuration}
	if slices.ContainsFunc(versions, func(version *store.Version) bool { return version.Revision < adoptions[0] }) {
		if adoptions, err = v.tx.Adoptions(); err != nil {
			return nil, err
		}
	}
	records = make(map[int64]*Record, len(versions))
	for _, version := range versions {
		later, _ := slices.BinarySearch(adoptions, version.Revision+1)
		then, err := v.tx.Configuration(adoptions[later-1])
		if err != nil {
			return nil, err
		}
		records[version.Number] = v.record(then.Config.Entity(version.Entity), version)
	}
	return records, nil
}

// events returns the events of those versions that change something which the subject sees.
func (v *View) events(versions []*store.Version) (events []Event, err error) {
	var previous []int64
	var made []model.Revision
	for _, version := range versions {
		if made = append(made, version.Revision); version.Previous != 0 {
			previous = append(previous, version.Previous)
		}
	}
	earlier, err := v.versionsNumbered(previous)
	if err != nil {
		return nil, err
	}
	existed := map[int64]bool{}
	for _, version := range earlier {
		existed[version.Number] = len(version.Members) > 0
	}
	records, err1 := v.past(slices.Concat(versions, earlier))
	revisions, err2 := v.tx.Revisions(slices.Compact(made)...)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	sight := v.sight()
	for _, version := range versions {
		// Only a trial's own revision has no row.
		by := cmp.Or(revisions[version.Revision], &store.Revision{})
		e := Event{
			Cursor: v.changeCursor(version.Number, sight), Kind: string(version.Kind), Entity: version.Entity, ID: version.ID.Format(version.Entity),
			Commit: Commit{version.Revision, moment(by.CommittedAt, v.config.Zone), by.Cause, by.Loads, by.ActID, by.Actor},
			Before: records[version.Previous], After: records[version.Number], number: version.Number,
		}
		switch {
		case e.Before == nil && e.After == nil:
			continue
		case e.Before == nil && existed[version.Previous]:
			e.Kind = kindEntered
		case e.After == nil && len(version.Members) > 0:
			e.Kind = kindLeft
		case e.Before != nil && e.After != nil:
			if e.differences = Differences(e.Before, e.After); len(e.differences) == 0 {
				continue
			}
			if e.Kind = string(store.Updated); e.After.Retired() && !e.Before.Retired() {
				e.Kind = string(store.Retired)
			}
		}
		if len(e.Loads) > 1 {
			e.Loads = e.ownLoads()
		}
		for _, id := range version.Related {
			e.Related = append(e.Related, id.Format(version.Entity))
		}
		if version.Number <= v.tx.Head.HorizonVersion {
			e.abridge()
		}
		events = append(events, e)
	}
	return events, nil
}

// ownLoads returns those of the revision's loads that gave the record its changed values or, if none did, any of its
// visible sources' values. A load that only took something away leaves no trace in a version.
func (e *Event) ownLoads() (loads []model.LoadID) {
	if e.After == nil {
		return nil
	}
	add := func(values []Value) {
		for _, value := range values {
			if !slices.Contains(loads, value.Load) && slices.Contains(e.Loads, value.Load) {
				loads = append(loads, value.Load)
			}
		}
	}
	for _, d := range e.differences {
		add(e.After.Timeline(d.Field))
	}
	if loads == nil {
		for _, source := range e.After.Sources() {
			add(source.Values)
		}
	}
	slices.Sort(loads)
	return loads
}
