package publish

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Mark is how far a subscriber has been sent.
type Mark struct {
	// Version is the number of the last version that was sent or passed over. A sweep states records as they were at it.
	Version int64
	// Swept is the last ID that a sweep has dealt with.
	Swept model.GoldenID
	// Notice is the cursor of notices.
	Notice string
}

// A Place is all that is kept of a subscriber's progress. It is saved now and then, so the subscriber may have had more.
type Place struct {
	Mark
	// Epoch grows with each sweep, and is saved before any event carries it. Zero is a place that has yet to be set.
	Epoch int64
	// Lenses ends with the one that events are rendered through. In a sweep, the others made what the subscriber may hold.
	Lenses []Lens
	Sweep  *Sweep
	// Replayed is the version that had been reached before a replay.
	Replayed int64
	// Horizon is the last version that retention had gone through when the subscriber began.
	Horizon int64
	// NoticesAfter is the last revision whose notices are not wanted.
	NoticesAfter model.Revision
	// Connected says that something may have been sent, and Records names the compacted topic that has had all of it.
	Connected bool
	Records   string
	Trouble   *Trouble
	// Skip is the ID of an event that an operator has given up.
	Skip string
}

// A Lens is a configuration, which says both who the subscriber is and what it may see.
type Lens struct {
	Configuration model.Revision
	// Reach is the last version that can have been sent through it, once another has taken its place.
	Reach int64
}

// A Sweep goes through every ID and states records anew, before changes go on.
type Sweep struct {
	// Whole is a snapshot. Any other sweep states only what looks different through the new lens.
	Whole   bool
	Started time.Time
}

// A Trouble is why a subscriber is making no progress.
type Trouble struct {
	Cause string
	Since time.Time
	// Event is one that the receiver will not take, with its revision and, unless it is a notice, its golden ID.
	Event, Record string
	Revision      model.Revision
	// NotBefore is when the receiver asked to be tried again.
	NotBefore time.Time
}

// Lens returns the configuration through which events are rendered.
func (p *Place) Lens() model.Revision { return p.Lenses[len(p.Lenses)-1].Configuration }

// StartSweep puts a lens in the place of the present one, whose reach is given. A sweep that is under way starts again.
func (p *Place) StartSweep(configuration model.Revision, reach int64, whole bool) {
	p.Lenses = append(slices.Clone(p.Lenses), Lens{Configuration: configuration})
	p.Lenses[len(p.Lenses)-2].Reach = max(reach, p.Version, p.Replayed)
	p.Sweep = &Sweep{Whole: whole || p.Sweep != nil && p.Sweep.Whole, Started: time.Now().Truncate(time.Second)}
	p.Epoch, p.Swept, p.Replayed, p.Skip = p.Epoch+1, 0, 0, ""
}

// StartSnapshot has every record stated as it is at a head, in an epoch beyond any that a restore has lost.
func (p *Place) StartSnapshot(head store.Head) {
	p.StartSweep(head.Configuration, head.LastVersion, true)
	p.Epoch, p.Version, p.Trouble = max(p.Epoch, head.Restored), head.LastVersion, nil
}

// Stranded reports whether events cannot go on from the place: the subscriber may have had some that a restore has lost,
// or retention has removed some that it has not had.
func (p *Place) Stranded(head store.Head) bool {
	return p.Epoch < head.Restored || p.Version < head.HorizonVersion && p.Horizon != head.HorizonVersion
}

// A Standing is a subscriber's place as it was read at one turn.
type Standing struct {
	Place
	Paused bool
	name   string
	turn   int64
}

// Read returns a subscriber's standing.
func Read(ctx context.Context, inbox store.Inbox, name string) (*Standing, error) {
	kept, err := inbox.Subscriber(ctx, name)
	s := &Standing{Paused: kept.Paused, name: name, turn: kept.Turn}
	if err != nil || kept.Place == "" {
		return s, err
	}
	return s, json.Unmarshal([]byte(kept.Place), &s.Place)
}

// Save stores the place, unless another has been stored since it was read.
func (s *Standing) Save(ctx context.Context, inbox store.Inbox) (saved bool, err error) {
	place, err := json.Marshal(s.Place)
	if err != nil {
		return false, err
	}
	if saved, err = inbox.SavePlace(ctx, s.name, s.turn, string(place)); saved {
		s.turn++
	}
	return saved, err
}
