package feed

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/repeat"
)

// A Sink takes a file's movements from several goroutines, in no order.
type Sink interface {
	// Lane returns what one goroutine passes its movements to, which must copy whatever it keeps.
	Lane() func(*model.Movement) error
	// Abandon forgets all movements and lanes so far. More may follow.
	Abandon()
}

// Nowhere is the Sink of a file that is only checked.
type Nowhere struct{}

// Lane implements Sink.
func (Nowhere) Lane() func(*model.Movement) error { return func(*model.Movement) error { return nil } }

// Abandon implements Sink.
func (Nowhere) Abandon() {}

// PourMovements reads a file's movements on every core. Which lines repeat an ID is known only at the end, so a file
// that has any is read again from its start. Scratch is the folder for the IDs that do not fit in memory.
func (f *Feed) PourMovements(in io.ReadSeeker, corrections Corrections, scratch string, sink Sink) (Account, error) {
	r := &movementReader{Feed: f, in: in, corrections: corrections, scratch: scratch}
	return r.settle(fullPace(), sink)
}

// ReadMovements passes a file's movements to take in order, which costs a further reading on one core. Take must copy
// whatever it keeps.
func (f *Feed) ReadMovements(in io.ReadSeeker, corrections Corrections, take func(*model.Movement) error) (Account, error) {
	r := &movementReader{Feed: f, in: in, corrections: corrections}
	if account, err := r.settle(fullPace(), Nowhere{}); err != nil {
		return account, err
	}
	return r.read(inOrder, func() func(*model.Movement) error { return take }, nil)
}

type movementReader struct {
	*Feed
	in          io.ReadSeeker
	corrections Corrections
	scratch     string
	// begun says that the file is no longer at its start, and unit is that of its places.
	begun bool
	unit  string
	// repeats are those that the last reading found.
	repeats repeat.Repeats
}

// settle reads the file until a reading has quarantined exactly the repeats that it finds. That takes more than two
// only where a correction gives a repeat the ID of yet another line.
func (r *movementReader) settle(p pace, sink Sink) (Account, error) {
	for {
		if r.repeats.Any() && len(r.corrections) == 0 {
			return r.read(p, sink.Lane, nil)
		}
		account, found, err := r.search(p, sink)
		if err != nil || found.Equal(r.repeats) {
			return account, err
		}
		r.repeats = found
		sink.Abandon()
	}
}

func (r *movementReader) search(p pace, sink Sink) (Account, repeat.Repeats, error) {
	finder := repeat.NewFinder(r.scratch)
	defer finder.Close()
	account, err := r.read(p, sink.Lane, finder)
	if err != nil {
		return account, repeat.Repeats{}, err
	}
	found, err := finder.Find(r.Reach(), maxQuarantined+len(r.corrections))
	if many, ok := errors.AsType[repeat.TooMany](err); ok {
		err = fmt.Errorf("more than %d lines repeat an earlier line's ID; the first is %s %d, whose ID %s is already at %[2]s %[5]d; "+
			"have the file sent with each line once, or give the feed a key that no two lines share", maxQuarantined, r.unit, many.Number, many.ID, many.First)
	}
	return account, found, err
}

// read reads the file once, and gives its IDs to the finder, if there is one.
func (r *movementReader) read(p pace, lane func() func(*model.Movement) error, finder *repeat.Finder) (Account, error) {
	if r.begun {
		if _, err := r.in.Seek(0, io.SeekStart); err != nil {
			return Account{}, err
		}
	}
	r.begun = true
	takers := make([]*taker, max(p.workers, 1))
	takers[0] = r.newTaker(lane(), finder)
	whole := takers[0].worker(p == inOrder)
	reader, err := whole.open(r.in)
	if err != nil {
		return Account{}, err
	}
	more, err := whole.scan(reader, p.lead)
	if more {
		err = whole.endRun()
	}
	if more && err == nil {
		err = whole.share(reader, p, func(i int) worker {
			if i > 0 {
				takers[i] = r.newTaker(lane(), finder)
			}
			return takers[i].worker(true)
		})
	}
	if err == nil {
		err = whole.judge()
	}
	for _, t := range takers {
		if t != nil && t.unit != "" {
			r.unit = t.unit
		}
	}
	return whole.Account, err
}

// A taker makes the movements of one goroutine's rows.
type taker struct {
	*movementReader
	sink func(*model.Movement) error
	log  *repeat.Log
	unit string
	// day is the number of the date, which few rows change.
	date model.Date
	day  int32
}

func (r *movementReader) newTaker(sink func(*model.Movement) error, finder *repeat.Finder) *taker {
	t := &taker{movementReader: r, sink: sink}
	if finder != nil {
		t.log = finder.Log()
	}
	return t
}

func (t *taker) worker(memos bool) worker {
	s, maker := t.newScanner(t.corrections), t.newMaker(memos)
	s.take = func(row *connectors.Row) error { return t.take(s, maker, row) }
	return worker{s, func() error {
		if t.log == nil {
			return nil
		}
		return t.log.Break()
	}}
}

func (t *taker) take(s *scanner, maker *maker, row *connectors.Row) error {
	movement, err := maker.make(t.Feed, s.in)
	if err != nil {
		return err
	}
	if movement.Date != t.date {
		t.date, t.day, t.unit = movement.Date, int32(movement.Date.In(time.UTC).Unix()/(24*60*60)), row.Place.Unit
	}
	id, at := model.CanonicalKey(movement.ID), repeat.Line{Number: row.Place.Number, Day: t.day}
	if t.log != nil {
		if err := t.log.Add(id, at); err != nil {
			return err
		}
	}
	if t.repeats.Any() {
		if first, repeats := t.repeats.Of(id, at); repeats {
			return &fault{found: string(row.Raw), cause: fmt.Sprintf("the line ID %s is already at %s %d", movement.ID, row.Place.Unit, first)}
		}
	}
	movement.Row = row.Place.Number
	s.Tally.movement(t.Feed, movement)
	return t.sink(movement)
}
