package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/publish"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A follower renders a subscriber's events, through the door of its subject under one configuration.
type follower struct {
	hub           *Hub
	name          string
	configuration model.Revision
	spec          *config.SubscriberSpec
	caller        *Caller
	// earlier has the doors of the lenses that a sweep compares with.
	earlier map[model.Revision]*door
	// noticed is when notices were last found to be at their end.
	noticed time.Time
}

// errReconfigured ends a follower whose configuration is no longer in force.
var errReconfigured = errors.New("another configuration is in force")

func (h *Hub) follower(stored *store.Configuration, name string) (*follower, error) {
	spec, known := stored.Config.Spec.Subscribers[name]
	if !known {
		return nil, &Error{NotFound, model.Unknown("subscriber", name, subscriberNames(stored.Config))}
	}
	return &follower{hub: h, name: name, configuration: stored.ID, spec: &spec, caller: h.subscriberCaller(name, &spec), earlier: map[model.Revision]*door{}}, nil
}

func (h *Hub) subscriberCaller(name string, spec *config.SubscriberSpec) *Caller {
	return &Caller{hub: h, subject: access.Subject{Name: subscriberObject(name), Claims: spec.Subject}}
}

// A lens is a view, narrowed to the entities that the subscriber wanted under the view's configuration.
type lens struct {
	*View
	spec *config.SubscriberSpec
}

func (f *follower) open(ctx context.Context) (lens, error) {
	v, err := f.caller.View(ctx)
	if err == nil && v.tx.Head.Configuration != f.configuration {
		v.Close()
		err = errReconfigured
	}
	return lens{v, f.spec}, err
}

// through returns the lens of an earlier configuration, in the same transaction. What it shows is only ever compared.
func (f *follower) through(now lens, configuration model.Revision) (lens, error) {
	if f.earlier[configuration] == nil {
		then, err := now.tx.Configuration(configuration)
		if err != nil {
			return lens{}, err
		}
		spec := then.Config.Spec.Subscribers[f.name]
		if f.earlier[configuration], err = f.hub.subscriberCaller(f.name, &spec).door(then.Config); err != nil {
			return lens{}, err
		}
	}
	v := *now.View
	v.door = f.earlier[configuration]
	spec := v.config.Spec.Subscribers[f.name]
	return lens{&v, &spec}, nil
}

func (l lens) wanted(versions []*store.Version) []*store.Version {
	return slices.DeleteFunc(slices.Clone(versions), func(version *store.Version) bool { return !l.spec.Wants(version.Entity) })
}

// Align implements publish.Source.
func (f *follower) Align(ctx context.Context, place *publish.Place) error {
	now, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer now.Close()
	return f.align(now, place)
}

func (f *follower) align(now lens, place *publish.Place) error {
	if place.Epoch == 0 {
		return f.begin(now, place)
	}
	err := f.refocus(now, place)
	if err == nil && place.Stranded(now.tx.Head) {
		place.StartSnapshot(now.tx.Head)
	}
	return err
}

// refocus puts the present lens in the place of the last, with a sweep if anything looks different through it.
func (f *follower) refocus(now lens, place *publish.Place) error {
	then, err := f.through(now, place.Lens())
	if err != nil {
		return err
	}
	if then.sight() == now.sight() && slices.Equal(then.spec.Entities, now.spec.Entities) {
		place.Lenses[len(place.Lenses)-1].Configuration = f.configuration
		return nil
	}
	reach, err := now.tx.LastVersionAt(f.configuration - 1)
	place.StartSweep(f.configuration, reach, false)
	return err
}

// begin sets a place at the revision that added the subscriber, so that it misses nothing while no hub is serving.
func (f *follower) begin(now lens, place *publish.Place) error {
	*place = publish.Place{Epoch: max(1, now.tx.Head.Restored), Horizon: now.tx.Head.HorizonVersion, Lenses: []publish.Lens{{Configuration: f.configuration}}}
	if f.spec.Start == config.StartHistory {
		return nil
	}
	adoptions, err := now.tx.Adoptions()
	if err != nil {
		return err
	}
	var added model.Revision
	for _, id := range slices.Backward(adoptions) {
		then, err := now.tx.Configuration(id)
		if err != nil {
			return err
		}
		if _, known := then.Config.Spec.Subscribers[f.name]; !known {
			break
		}
		added, place.NoticesAfter = id, id-1
	}
	if place.Version, err = now.tx.LastVersionAt(added); place.Version > 0 && f.spec.Start != config.StartNothing {
		place.Sweep = &publish.Sweep{Whole: true, Started: time.Now().Truncate(time.Second)}
	}
	return err
}

// Next implements publish.Source. Notices wait for no backlog of changes, but are looked for only now and then.
func (f *follower) Next(ctx context.Context, place *publish.Place) (page publish.Page, err error) {
	now, err := f.open(ctx)
	if err != nil {
		return page, err
	}
	defer now.Close()
	if place.Sweep != nil {
		page, err = f.sweep(now, place)
	} else {
		page, err = now.changes(place)
	}
	if err == nil && (place.Trouble != nil || time.Since(f.noticed) >= store.Poll) {
		err = f.addNotices(now, place, &page)
	}
	return page, err
}

func (l lens) changes(place *publish.Place) (page publish.Page, err error) {
	if page.End = place.Mark; place.Version > l.tx.Head.LastVersion {
		return page, errors.New("the subscriber has been sent changes that this hub does not have; if the hub was restored, run nayose subscriber snapshot")
	} else if place.Version == l.tx.Head.LastVersion {
		return page, nil
	}
	versions, err := l.versionsAfter(place.Version, config.MaxBatch)
	if err != nil {
		return page, err
	}
	page.End.Version = versions[len(versions)-1].Number
	page.More = page.End.Version < l.tx.Head.LastVersion
	events, err := l.events(l.wanted(versions))
	if err != nil {
		return page, err
	}
	before := make([]*Record, len(events))
	for i, e := range events {
		before[i] = e.Before
	}
	previous, err := l.lastChanged(before)
	for i, e := range events {
		if previous[i] <= l.tx.Head.HorizonVersion {
			// The version of the last event that the subscriber had may be gone, and a later one would look like a gap.
			previous[i] = 0
		}
		m := publish.Message{
			ID: fmt.Sprintf("%d-%d", place.Epoch, e.number), Kind: e.Kind, Subject: e.ID, Time: e.At, Revision: e.Revision,
			Replayed: e.number <= place.Replayed, Mark: place.Mark,
			Change: &publish.Change{
				Entity: e.Entity, ID: e.ID, Epoch: place.Epoch, Version: e.number, Previous: previous[i], Revision: e.Revision, Cause: e.Cause,
				Loads: e.Loads, Act: e.Act, Actor: e.Actor, Related: e.Related, Changes: e.published(), Record: e.After.published(e.number),
			},
		}
		m.Mark.Version = e.number
		page.Messages = append(page.Messages, m)
	}
	return page, err
}

// lastChanged returns for each record the number of the version that last changed what the subject sees of it, or zero
// for nil. Its own number would betray changes that are hidden.
func (v *View) lastChanged(records []*Record) ([]int64, error) {
	numbers, pending := make([]int64, len(records)), slices.Clone(records)
	for {
		var previous []int64
		for i, r := range pending {
			if r == nil {
				continue
			}
			if numbers[i] = r.version.Number; r.version.Previous != 0 {
				previous = append(previous, r.version.Previous)
			}
		}
		if previous == nil {
			return numbers, nil
		}
		versions, err1 := v.versionsNumbered(previous)
		earlier, err2 := v.past(versions)
		if err := cmp.Or(err1, err2); err != nil {
			return numbers, err
		}
		for i, r := range pending {
			if pending[i] = nil; r != nil && looksAlike(earlier[r.version.Previous], r) {
				pending[i] = earlier[r.version.Previous]
			}
		}
	}
}

// noticesAfter gives none to a subscriber that wants none, or may read nothing.
func (l lens) noticesAfter(cursor string) (notices []Notice, next string, more bool, err error) {
	if !l.spec.WantsNotices() || l.blind() {
		return nil, cursor, false, nil
	}
	return l.Notices(cursor, config.MaxBatch)
}

func (l lens) blind() bool { return !l.May(access.Read) }

func (f *follower) addNotices(now lens, place *publish.Place, page *publish.Page) error {
	notices, next, more, err := now.noticesAfter(place.Notice)
	if !more {
		f.noticed = time.Now()
	}
	for _, n := range notices {
		if page.End.Notice = n.Cursor; n.Revision > place.NoticesAfter {
			page.Messages = append(page.Messages, publish.Message{
				ID: "notice-" + n.Cursor, Kind: n.Kind, Subject: n.Subject, Time: n.At, Revision: n.Revision, Notice: n.Data, Mark: page.End,
			})
		}
	}
	page.End.Notice, page.More = next, page.More || more
	return err
}
