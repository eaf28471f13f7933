package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/kafka"
	"github.com/nayose-mdm/nayose/connectors/webhook"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Source renders what one subscriber is owed. No transaction stays open between its calls.
type Source interface {
	// Align sets a new place, or fits an old one to the configuration in force.
	Align(ctx context.Context, place *Place) error
	// Next returns what follows a place.
	Next(ctx context.Context, place *Place) (Page, error)
}

// A Page is messages in order.
type Page struct {
	Messages []Message
	// End is past whatever was passed over, too.
	End Mark
	// More says that another page is ready, and Swept that a sweep ends with this one.
	More, Swept bool
}

// A Stream sends one subscriber its events. Only one may run for a subscriber at a time.
type Stream struct {
	Name   string
	Spec   *config.SubscriberSpec
	Source Source
	Store  *store.Store

	at   *Standing
	sink sink
	// batch is the most messages that the sink takes at once.
	batch int
	// looked is when the stored standing was last read. unsaved is since when it has been behind, or zero.
	looked, unsaved time.Time
}

const (
	// saveEvery bounds what is sent again after a crash.
	saveEvery = time.Second
	// patience is how long a receiver may put everything off with Retry-After before that is a failure.
	patience = 5 * time.Minute
)

var (
	// ErrGone is the error of a receiver that wants no more.
	ErrGone = errors.New("the receiver wants no more")
	// errMoved says that an operator has changed the place, so that what is in hand must not be sent.
	errMoved = errors.New("the subscriber was moved or paused")
)

// Run sends until ctx ends or something fails. It notes a failure in the subscriber's place.
func (s *Stream) Run(ctx context.Context) error {
	defer func() {
		if s.sink != nil {
			s.sink.Close()
		}
	}()
	for {
		err := s.follow(ctx)
		if !errors.Is(err, errMoved) {
			return err
		}
	}
}

// follow goes on from the stored place.
func (s *Stream) follow(ctx context.Context) (err error) {
	if s.at, err = Read(ctx, s.Store.Inbox, s.Name); err != nil {
		return err
	}
	if err := s.Source.Align(ctx, &s.at.Place); err != nil {
		return err
	}
	if err := s.save(ctx); err != nil {
		return err
	}
	for err == nil {
		committed, more := s.Store.Committed.Next(), false
		if err = s.look(ctx); err == nil && !s.resting() {
			more, err = s.step(ctx)
		}
		if err == nil && !more {
			err = store.Wait(ctx, committed)
		}
	}
	if s.unsaved.IsZero() {
		return err
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if failure := s.save(last); failure != nil && !errors.Is(failure, errMoved) {
		return failure
	}
	return err
}

func (s *Stream) resting() bool {
	return s.at.Paused || s.at.Trouble != nil && time.Now().Before(s.at.Trouble.NotBefore)
}

func (s *Stream) save(ctx context.Context) error {
	saved, err := s.at.Save(ctx, s.Store.Inbox)
	if err == nil && !saved {
		err = errMoved
	}
	s.unsaved = time.Time{}
	return err
}

// touch notes that the place is ahead of the stored one.
func (s *Stream) touch() {
	if s.unsaved.IsZero() {
		s.unsaved = time.Now()
	}
}

// look saves progress and heeds operators, as often as each is due.
func (s *Stream) look(ctx context.Context) error {
	if !s.unsaved.IsZero() && time.Since(s.unsaved) >= saveEvery {
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	if time.Since(s.looked) < store.Poll {
		return nil
	}
	s.looked = time.Now()
	kept, err := s.Store.Inbox.Subscriber(ctx, s.Name)
	if err == nil && (kept.Turn != s.at.turn || kept.Paused != s.at.Paused) {
		return errMoved
	}
	return err
}

// step sends a page, and reports whether another is ready.
func (s *Stream) step(ctx context.Context) (more bool, err error) {
	if s.sink == nil {
		if err := s.connect(ctx); err != nil {
			return false, s.troubled(ctx, err, nil)
		}
	}
	page, err := s.Source.Next(ctx, &s.at.Place)
	if err != nil {
		return false, err
	}
	for rest, size := page.Messages, s.batch; len(rest) > 0; {
		n := min(size, len(rest))
		for i, m := range rest[:n] {
			if m.ID == s.at.Skip {
				n = max(i, 1)
				break
			}
		}
		if rest[0].ID == s.at.Skip {
			s.at.Skip = ""
		} else if err := s.sink.send(ctx, rest[:n]); rejected(err) && n > 1 {
			// Halving finds a batch that is small enough, or the one event at fault.
			size = n / 2
			continue
		} else if err != nil {
			return false, s.troubled(ctx, err, &rest[0])
		}
		s.advance(rest[n-1].Mark)
		if rest = rest[n:]; len(rest) > 0 {
			if err := s.look(ctx); err != nil {
				return false, err
			}
		}
	}
	if s.advance(page.End); page.Swept {
		s.at.Sweep, s.at.Swept, s.at.Lenses = nil, 0, []Lens{{Configuration: s.at.Lens()}}
		return true, s.save(ctx)
	}
	return page.More, nil
}

func rejected(err error) bool {
	return !webhook.Gone(err) && (kafka.Rejected(err) || webhook.Rejected(err))
}

func (s *Stream) advance(to Mark) {
	if to != s.at.Mark || s.at.Trouble != nil {
		s.at.Mark, s.at.Trouble = to, nil
		s.touch()
	}
}

func (s *Stream) connect(ctx context.Context) error {
	if spec := s.Spec.Webhook; spec != nil {
		receiver, err := spec.Open()
		if err != nil {
			return err
		}
		s.sink, s.batch = webhookSink{receiver, s.Name, spec.Batch > 0}, max(spec.Batch, 1)
	} else {
		producer, err := s.Spec.Kafka.Producer()
		if err != nil {
			return err
		}
		topics := kafkaSink{producer, s.Name, s.Spec.Kafka}
		err = topics.prepare(ctx, func() error {
			s.at.Records = ""
			return s.save(ctx)
		})
		if err != nil {
			producer.Close()
			return err
		}
		s.sink, s.batch = topics, config.MaxBatch
	}
	// A topic of records that is new, or was lost, needs all that the subscriber has already been sent.
	records := s.Spec.RecordsTopic()
	if s.at.Connected && records != "" && records != s.at.Records {
		s.at.StartSweep(s.at.Lens(), 0, true)
	}
	s.at.Connected, s.at.Records = true, records
	err := s.save(ctx)
	if err != nil {
		s.sink.Close()
		s.sink = nil
	}
	return err
}

// troubled notes why a message, if there is one, was not sent. It returns nil if the receiver only asked for time.
func (s *Stream) troubled(ctx context.Context, err error, m *Message) error {
	if ctx.Err() != nil || errors.Is(err, errMoved) {
		return err
	}
	now := time.Now()
	trouble := &Trouble{Cause: err.Error(), Since: now}
	if s.at.Trouble != nil {
		trouble.Since = s.at.Trouble.Since
	}
	switch wait := webhook.RetryAfter(err); {
	case webhook.Gone(err):
		err = fmt.Errorf("%w: %w", ErrGone, err)
	case wait > 0:
		if trouble.NotBefore = now.Add(wait); trouble.NotBefore.Sub(trouble.Since) < patience {
			err = nil
		}
	case m != nil && rejected(err):
		if trouble.Event, trouble.Revision = m.ID, m.Revision; m.Change != nil {
			trouble.Record = m.Change.ID
		}
		err = fmt.Errorf("the subscriber %s is held at the event %s (%s, revision %d): %w; mend the receiver, or give the event up with: nayose subscriber skip %[1]s %[2]s",
			s.Name, m.ID, strings.TrimSpace(trouble.Record+" "+m.Kind), m.Revision, err)
	}
	s.at.Trouble = trouble
	if failure := s.save(ctx); failure != nil {
		return failure
	}
	return err
}
