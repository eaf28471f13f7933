package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors/pgp"
	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/store"
)

// files takes deliveries from a place.
type files struct {
	*Puller
	from             *config.PulledFiles
	settle, patience time.Duration
	// once says that there is one look, which therefore waits for new files to settle.
	once bool
	// still has each file of the last listing, and failures the deliveries that are waiting to be tried again.
	still    map[string]sighting
	failures map[string]failure

	// These last for one look. Unreachable is why the place could not be opened, and listed when it was last listed.
	place       places.Place
	unreachable error
	keys        *pgp.Keys
	listed      time.Time
	// effort is how long the last look took to find what there is.
	effort time.Duration
}

type sighting struct {
	places.File
	since time.Time
}

type failure struct {
	parts store.FileParts
	err   error
	count int
	until time.Time
}

// An arrival is a delivery in the place, or one that has been fetched from it.
type arrival struct {
	store.FileParts
	feed *feed.Feed
	time time.Time
	// record is nil unless these very files have been fetched, and earlier is then an earlier issue's, if there was one.
	record, earlier *store.PulledFile
	// lacks says what it waits for, and gone that it is no longer in the place.
	lacks string
	gone  bool
}

func (p *Puller) newFiles(once bool) *files {
	f := &files{Puller: p, from: p.spec().Files, once: once, failures: map[string]failure{}}
	f.settle, f.patience, _ = f.from.Times() // They have been checked.
	return f
}

// watch looks again and again, for no more than a tenth of the time however many files lie there.
func (f *files) watch(ctx context.Context) error {
	for {
		lock, err := f.Lock(ctx)
		if err != nil {
			return err
		}
		_, err = f.run(lock, f.look)
		if lock.Release(); err != nil {
			return err
		}
		if err := pause(ctx, max(min(f.settle/2, time.Second), store.Poll, 10*f.effort)); err != nil {
			return err
		}
	}
}

// look takes every delivery that is ready, in the order in which load would.
func (f *files) look(ctx context.Context, o *Outcome) error {
	f.keys, f.unreachable = nil, nil
	defer f.hangUp()
	began := time.Now()
	fetched, err := f.Store.Inbox.PulledFiles(ctx, f.Name)
	if err != nil {
		return err
	}
	records := map[string]*store.PulledFile{}
	for _, record := range fetched {
		records[record.Name] = record
	}
	// What has been fetched can be decrypted while the place is away.
	found, unlisted := f.survey(ctx, records)
	arrivals, err := f.plan(ctx, o, found, records, unlisted == nil)
	if err != nil {
		return err
	}
	f.effort = time.Since(began)
	slices.SortStableFunc(arrivals, func(a, b *arrival) int {
		return cmp.Or(cmp.Compare(f.Config.Rank(a.feed), f.Config.Rank(b.feed)), a.time.Compare(b.time))
	})
	failures, busy, taken := map[string]failure{}, map[*feed.Feed]error{}, 0
	for _, a := range arrivals {
		last := f.failures[a.Data.Name]
		if !sameParts(last.parts, a.FileParts) {
			last = failure{parts: a.FileParts}
		}
		if busy[a.feed] != nil && a.record == nil {
			last.err = busy[a.feed]
		} else if time.Now().After(last.until) {
			if last.err = f.take(ctx, o, a); last.err != nil && !errors.As(last.err, new(waiting)) {
				last.count++
				last.until = time.Now().Add(jobs.BackOff(last.count))
			}
		}
		if errors.Is(last.err, ErrBusy) {
			busy[a.feed] = last.err
		}
		if last.err == nil {
			taken++
		} else if ctx.Err() == nil {
			failures[a.Data.Name] = last
			f.blame(o, a, last.err)
		}
	}
	if f.failures = failures; unlisted == nil {
		o.Position = fmt.Sprintf("files taken: %d of %d", taken, len(arrivals))
	}
	return unlisted
}

// waiting is the error of a delivery that waits for something.
type waiting string

func (w waiting) Error() string { return string(w) }

const stillness waiting = "its writer to finish"

func (f *files) blame(o *Outcome, a *arrival, err error) {
	t := store.PullTrouble{File: a.Data.Name, Feed: a.feed.Name, Step: stepFetch, Message: err.Error()}
	switch {
	case errors.Is(err, ErrBusy):
		o.wait(t.File, err.Error())
		return
	case errors.As(err, new(waiting)):
		if o.wait(t.File, err.Error()) < f.patience {
			return
		}
		t.Message = fmt.Sprintf("it has waited more than %s for %s", f.patience, err)
	case errors.As(err, new(undecrypted)):
		t.Step, o.Unfinished = stepDecrypt, true
	case errors.Is(err, ErrRefused):
		t.Unquoted = ErrRefused.Error()
	default:
		o.Unfinished = true
	}
	o.trouble(t)
}

func (f *files) connect(ctx context.Context) (places.Place, error) {
	if f.place == nil && f.unreachable == nil {
		f.place, f.unreachable = f.from.Open(ctx)
	}
	return f.place, f.unreachable
}

func (f *files) hangUp() {
	if f.place != nil {
		_ = f.place.Close() // Nothing is left to write.
		f.place = nil
	}
}
