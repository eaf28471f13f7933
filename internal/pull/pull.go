// Package pull fetches deliveries from other systems, and remembers how far it has come. What it notes as taken, the hub
// has durably; what a crash makes it take again changes nothing.
package pull

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Delivery is what a pull hands to the hub.
type Delivery struct {
	Feed, Name, Control string
	Body                io.Reader
	// Time is the source's time of it, and Modified orders two of the same time.
	Time, Modified time.Time
	// Streamed marks one of which there may be several a second for ever.
	Streamed bool
}

// Errors that a Door's Send may wrap.
var (
	// ErrBusy is no failure: the delivery is sent again later.
	ErrBusy = errors.New("the hub to have room")
	// ErrRefused is a delivery that would be refused again.
	ErrRefused = errors.New("the hub refuses it")
)

// A Door is the hub as a pull sees it.
type Door interface {
	// Send returns once the hub has a delivery durably. It makes no load of one whose body fails.
	Send(context.Context, Delivery) (model.LoadID, error)
	Raise(context.Context, store.PullTrouble)
	Resolve(context.Context, store.PullTrouble)
}

// The steps that a trouble can name.
const (
	stepFetch   = "fetch"
	stepDecrypt = "decrypt"
)

// A Puller runs one pull under one configuration. One goroutine uses it at a time.
type Puller struct {
	Name   string
	Config *config.Config
	Store  *store.Store
	Blobs  blob.Folder
	Door   Door
	// Took, if set, is called after each Send that makes a load, once the pull has noted it.
	Took func()
}

func (p *Puller) spec() config.PullSpec { return p.Config.Spec.Pulls[p.Name] }

// An Outcome is how a run went.
type Outcome struct {
	store.PullRun
	// Unfinished says that another run should follow soon, for something that failed or was waited for.
	Unfinished bool

	// Lost counts the offsets that a broker dropped before they were read.
	Lost int64

	before *store.PullRun
}

// ErrConsuming is the error of a topic's pull that a serving hub is running.
var ErrConsuming = errors.New("a serving hub consumes its topic all the time")

func lockName(pull string) string { return "pull " + pull }

// Lock keeps a pull from running in any process.
func (p *Puller) Lock(ctx context.Context) (*store.Lock, error) {
	if p.spec().Kafka == nil || !p.spec().Standing() {
		return p.Store.Lock(ctx, lockName(p.Name))
	}
	lock, err := p.Store.TryLock(ctx, lockName(p.Name))
	if lock == nil && err == nil {
		err = ErrConsuming
	}
	return lock, err
}

// Once takes what there is now. Its error is the hub's own; the source's failures are among the outcome's troubles.
func (p *Puller) Once(ctx context.Context) (*Outcome, error) {
	lock, err := p.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	switch spec := p.spec(); {
	case spec.SQL != nil:
		return p.run(lock, p.query)
	case spec.Kafka != nil:
		return p.run(lock, p.drain)
	}
	return p.run(lock, p.newFiles(true).look)
}

// Stand takes what comes until ctx ends, or a topic's pull has failed and said so.
func (p *Puller) Stand(ctx context.Context) error {
	if p.spec().Kafka != nil {
		return p.consume(ctx)
	}
	return p.newFiles(false).watch(ctx)
}

// heartbeat is how often a standing pull that has nothing to do says that it is alive.
const heartbeat = 10 * time.Second

// run does some work, records how it went, and raises and resolves its alerts.
func (p *Puller) run(ctx context.Context, work func(context.Context, *Outcome) error) (*Outcome, error) {
	before, err := p.Store.Inbox.PullRun(ctx, p.Name)
	if err != nil {
		return nil, err
	}
	o := &Outcome{before: before, PullRun: store.PullRun{Name: p.Name, StartedAt: time.Now().Unix(), Position: before.Position, LastLoad: before.LastLoad}}
	switch err := work(ctx, o); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, ErrBusy):
		o.wait("", err.Error())
	case err != nil:
		o.failWhole(p.spec(), err)
	}
	o.EndedAt = time.Now().Unix()
	for _, t := range o.Troubles {
		if !slices.Contains(before.Troubles, t) {
			p.Door.Raise(ctx, t)
		}
	}
	for _, t := range before.Troubles {
		if !o.troubled(t.File, t.Step) {
			p.Door.Resolve(ctx, t)
		}
	}
	if p.spec().Standing() && o.EndedAt-before.EndedAt < int64(heartbeat.Seconds()) && o.Position == before.Position && o.LastLoad == before.LastLoad &&
		slices.Equal(o.Troubles, before.Troubles) && slices.Equal(o.Waiting, before.Waiting) {
		return o, nil
	}
	return o, p.Store.Inbox.SavePullRun(ctx, &o.PullRun)
}

// failWhole notes a failure of the whole run, which has not shown that earlier waits and troubles are over.
func (o *Outcome) failWhole(spec config.PullSpec, err error) {
	whole := store.PullTrouble{Step: stepFetch, Message: err.Error()}
	if spec.SQL != nil && spec.SQL.Redact(err).Error() != whole.Message {
		whole.Unquoted = spec.SQL.Redact(err).Error()
	}
	if o.Unfinished, o.Waiting = true, o.before.Waiting; len(spec.Feeds) == 1 {
		whole.Feed = spec.Feeds[0]
	}
	o.Troubles = append([]store.PullTrouble{whole}, o.Troubles...)
	for _, t := range o.before.Troubles {
		if !o.troubled(t.File, t.Step) {
			o.Troubles = append(o.Troubles, t)
		}
	}
}

func (o *Outcome) troubled(file, step string) bool {
	return slices.ContainsFunc(o.Troubles, func(t store.PullTrouble) bool { return t.File == file && t.Step == step })
}

// maxListed bounds a run's waits and its troubles, and so the alerts that a place full of strange files can raise.
const maxListed = 100

// wait notes that a file, or the whole pull, waits for something, and returns for how long it has.
func (o *Outcome) wait(file, what string) time.Duration {
	w := store.PullWait{File: file, For: what, Since: time.Now().UTC().Truncate(time.Second)}
	if i := slices.IndexFunc(o.before.Waiting, func(old store.PullWait) bool { return old.File == file }); i >= 0 {
		w.Since = o.before.Waiting[i].Since
	}
	if o.Unfinished = true; len(o.Waiting) < maxListed {
		o.Waiting = append(o.Waiting, w)
	}
	return time.Since(w.Since)
}

func (p *Puller) took(o *Outcome, load model.LoadID) {
	if o.LastLoad = max(o.LastLoad, load); p.Took != nil {
		p.Took()
	}
}

// A body remembers why it failed, so that the hub's failures can be told from the source's, and so that nobody takes an
// error that wraps io.EOF for the end.
type body struct {
	in  io.Reader
	err error
}

var errBody = errors.New("the delivery could not be read")

func (b *body) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, errBody
	}
	n, err := b.in.Read(p)
	if err != nil && err != io.EOF { // One that is wrapped is a failure.
		b.err, err = err, errBody
	}
	return n, err
}

// send returns the body's own error if that is what failed.
func (p *Puller) send(ctx context.Context, d Delivery) (model.LoadID, error) {
	b := &body{in: d.Body}
	d.Body = b
	load, err := p.Door.Send(ctx, d)
	return load, cmp.Or(b.err, err)
}

// A noted state holds only for the source that it was noted of.
type noted[T any] struct {
	Of    []string
	State T
}

func recall[T any](ctx context.Context, p *Puller, of ...string) (*noted[T], error) {
	n := &noted[T]{}
	text, err := p.Store.Inbox.PullState(ctx, p.Name)
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, n)
	}
	if !slices.Equal(n.Of, of) {
		n = &noted[T]{Of: of}
	}
	return n, err
}

func (n *noted[T]) save(ctx context.Context, p *Puller) error {
	text, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return p.Store.Inbox.SavePullState(ctx, p.Name, text)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// trouble notes a file's trouble. Files of no feed get only a share of the list, so that they cannot crowd out the rest.
func (o *Outcome) trouble(t store.PullTrouble) {
	limit := maxListed
	if t.Feed == "" {
		limit /= 5
	}
	if len(o.Troubles) >= limit {
		if t = (store.PullTrouble{File: "other files", Step: stepFetch, Message: "more have troubles than are listed"}); o.troubled(t.File, t.Step) {
			return
		}
	}
	o.Troubles = append(o.Troubles, t)
}
