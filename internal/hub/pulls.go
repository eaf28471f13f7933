package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/pull"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A PullWait is a file that cannot be taken yet, and a PullTrouble something for which an alert stands. Either is the
// whole pull's if its File is blank.
type (
	PullWait    = store.PullWait
	PullTrouble = store.PullTrouble
)

// A Pull is one place from which the hub fetches deliveries, and how its last run went.
type Pull struct {
	Name string
	// Kind is folder, sftp, bucket, sql or kafka.
	Kind  string
	Feeds []string
	// Standing says that a serving hub runs it all the time. Otherwise it has a Schedule and a Next, or runs when asked.
	Standing bool
	Schedule string
	// Started and Ended are zero until it has run.
	Next, Started, Ended time.Time
	// Queued says that a run is under way, or waits to start or to be tried again.
	Queued   bool
	LastLoad model.LoadID
	// Position, the files' names and the messages can quote data. They are withheld from a subject that may not see it.
	Position string
	Waiting  []PullWait
	Troubles []PullTrouble
}

const pullJob = "pull"

// mayPull reports whether the subject may send every feed of a pull.
func (d *door) mayPull(spec config.PullSpec) bool {
	return !slices.ContainsFunc(spec.Feeds, func(name string) bool { return !d.mayLoad(d.config.Feeds[name]) })
}

func (d *door) listedPulls() []string {
	return slices.DeleteFunc(d.config.PullNames(), func(name string) bool {
		return !d.mayPull(d.config.Spec.Pulls[name]) && !d.Operates()
	})
}

// Pulls returns, by name, the pulls whose feeds the subject may send, or all of them to an operator.
func (c *Caller) Pulls(ctx context.Context) ([]*Pull, error) {
	d, _, err := c.enter(ctx)
	if err != nil {
		return nil, err
	}
	return c.describePulls(ctx, d, d.listedPulls()...)
}

// Pull returns one of those.
func (c *Caller) Pull(ctx context.Context, name string) (*Pull, error) {
	d, err := c.enterPull(ctx, name)
	if err != nil {
		return nil, err
	}
	pulls, err := c.describePulls(ctx, d, name)
	if err != nil {
		return nil, err
	}
	return pulls[0], nil
}

func (c *Caller) enterPull(ctx context.Context, name string) (*door, error) {
	d, _, err := c.enter(ctx)
	if err == nil && !slices.Contains(d.listedPulls(), name) {
		return nil, &Error{NotFound, model.Unknown("pull", name, d.listedPulls())}
	}
	return d, err
}

func (c *Caller) describePulls(ctx context.Context, d *door, names ...string) ([]*Pull, error) {
	unfinished, err := c.hub.jobs.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	pulls := make([]*Pull, len(names))
	for i, name := range names {
		run, err := c.hub.store.Inbox.PullRun(ctx, name)
		if err != nil {
			return nil, err
		}
		pulls[i] = d.describePull(run)
		pulls[i].Queued = slices.ContainsFunc(unfinished, func(job jobs.Status) bool { return job.Name == jobs.Name{Kind: pullJob, Key: name} })
	}
	return pulls, nil
}

func (d *door) describePull(run *store.PullRun) *Pull {
	spec, zone := d.config.Spec.Pulls[run.Name], d.config.Zone
	p := &Pull{
		Name: run.Name, Kind: spec.Kind(), Feeds: spec.Feeds, Standing: spec.Standing(), Schedule: string(spec.Schedule),
		LastLoad: run.LastLoad, Position: run.Position, Waiting: run.Waiting, Troubles: run.Troubles,
	}
	if run.StartedAt != 0 {
		p.Started, p.Ended = moment(run.StartedAt, zone), moment(run.EndedAt, zone)
	}
	if s, err := spec.Schedule.In(zone); err == nil {
		p.Next = s.Next(time.Now()).In(zone)
	}
	if slices.ContainsFunc(spec.Feeds, func(name string) bool { return !d.seesFeed(name) }) {
		p.Position, p.Waiting = "", nil
		for i, t := range p.Troubles {
			p.Troubles[i] = PullTrouble{Feed: t.Feed, Step: t.Step, Message: "its cause can quote the data, and is withheld"}
		}
	}
	return p
}

// askPull lets in a subject that may run a pull, and records that it has asked to.
func (c *Caller) askPull(ctx context.Context, name string) (*door, error) {
	d, err := c.enterPull(ctx, name)
	if err != nil {
		return nil, err
	}
	if !d.mayPull(d.config.Spec.Pulls[name]) {
		return nil, fail(Forbidden, "no policy allows %s to send the feeds of the pull %s", c.subject.Name, name)
	}
	return d, c.note(ctx, eventRunPull, "pull "+name, "")
}

// StartPull sees to it that a serving hub starts a run after this call, even if this process dies.
func (c *Caller) StartPull(ctx context.Context, name string) (*Pull, error) {
	if _, err := c.askPull(ctx, name); err != nil {
		return nil, err
	}
	if err := c.hub.jobs.Hurry(ctx, jobs.Name{Kind: pullJob, Key: name}); err != nil {
		return nil, err
	}
	return c.Pull(ctx, name)
}

// RunPull runs a pull in this process, and tells took of each load, which is durable but may not be applied yet.
func (c *Caller) RunPull(ctx context.Context, name string, took func(*Load)) (*Pull, error) {
	d, err := c.askPull(ctx, name)
	if err != nil {
		return nil, err
	}
	puller, err := c.hub.puller(ctx, name)
	if err != nil {
		return nil, err
	}
	door := puller.Door.(*pullDoor)
	puller.Took = func() { took(door.sent) }
	outcome, err := puller.Once(ctx)
	if err != nil {
		return nil, consuming(name, err)
	}
	if outcome.Lost > 0 {
		outcome.Troubles = append(outcome.Troubles, PullTrouble{Step: "fetch", Message: fmt.Sprintf("the broker had dropped %d offsets unread", outcome.Lost)})
	}
	return d.describePull(&outcome.PullRun), nil
}

// ResetPull makes a pull forget what it has taken, so that its next run takes all that its source holds.
func (c *Caller) ResetPull(ctx context.Context, name string) error {
	if err := c.Operator(ctx); err != nil {
		return err
	}
	puller, err := c.hub.puller(ctx, name)
	if err != nil {
		return err
	}
	lock, err := puller.Lock(ctx)
	if err != nil {
		return consuming(name, err)
	}
	defer lock.Release()
	return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(eventResetPull, "pull "+name, ""), inbox.ResetPull(ctx, name)
	})
}

func consuming(name string, err error) error {
	if errors.Is(err, pull.ErrConsuming) {
		return fail(Conflict, "the pull %s is running: %w; stop that hub first", name, err)
	}
	return err
}
