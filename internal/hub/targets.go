package hub

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/internal/target"
)

const targetJob = "target"

func (h *Hub) targetDuties() []duty {
	return []duty{{
		kind: targetJob, workers: 2,
		work: func(ctx context.Context, name string) error {
			stored, err := h.store.InForce(ctx)
			if err != nil || stored.Config.Targets[name] == nil {
				return err
			}
			_, err = h.writeBack(ctx, name, TargetRun{})
			return err
		},
		schedules: func(cfg *config.Config) map[string]schedule.Cron {
			crons := map[string]schedule.Cron{}
			for name, t := range cfg.Targets {
				if t.Schedule != "" {
					crons[name] = t.Schedule
				}
			}
			return crons
		},
		blame: func(cfg *config.Config, name string, alert *Alert) {
			if t := cfg.Targets[name]; t != nil {
				alert.Source, alert.Feed = t.Source, t.Feed
			}
		},
	}}
}

// A TargetProblem is why a record cannot be written to a target.
type TargetProblem = target.Problem

// A TargetFile is a file that was made for a target.
type TargetFile struct {
	Name    string
	Records int64
}

// A TargetStatus says how far a target has been served.
type TargetStatus struct {
	Name, Description, Source, Entity, Destination, Schedule string
	Full                                                     bool
	// Last is the last file that arrived, at Delivered. Waiting are those that were made and have not.
	Last      *TargetFile
	Delivered time.Time
	Waiting   []TargetFile
	// Checked is when a run last compared the system with the golden records. Behind is since when the hub has had
	// changes that no run has looked at, or files that have not arrived, and is zero if it has none.
	Checked, Behind time.Time
	// Keyless counts the records that the system has no key for, and Unwritten those that cannot be written.
	Keyless, Unwritten int
	// Problems has the first MaxPage of the latter.
	Problems []TargetProblem
	// Failure is the error of the last run.
	Failure string
}

// seesAllOf reports whether nothing that a target's problems and counts can tell is hidden from the subject.
func (d *door) seesAllOf(t *config.Target) bool {
	return d.wholly(access.Read, access.Target{Entity: t.Entity}) && !slices.ContainsFunc(t.Attributes, func(a *model.Attribute) bool {
		return !d.wholly(access.Read, access.Target{Entity: t.Entity, Attribute: a}) || a.To != "" && !d.wholly(access.Read, access.Target{Entity: a.To})
	})
}

// targets returns the targets of an operator who may read all that they send.
func (c *Caller) targets(ctx context.Context) (map[string]*config.Target, error) {
	d, _, err := c.enterAsOperator(ctx)
	if err != nil {
		return nil, err
	}
	targets := maps.Clone(d.config.Targets)
	maps.DeleteFunc(targets, func(_ string, t *config.Target) bool { return !d.seesAllOf(t) })
	return targets, nil
}

func (c *Caller) target(ctx context.Context, name string) (*config.Target, error) {
	targets, err := c.targets(ctx)
	if err == nil && targets[name] == nil {
		err = &Error{NotFound, model.Unknown("target", name, slices.Sorted(maps.Keys(targets)))}
	}
	return targets[name], err
}

// Targets lists the targets in the order of their names.
func (c *Caller) Targets(ctx context.Context) (statuses []*TargetStatus, err error) {
	targets, err := c.targets(ctx)
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		status, err := c.hub.targetStatus(ctx, targets[name])
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, err
}

// Target describes one target.
func (c *Caller) Target(ctx context.Context, name string) (*TargetStatus, error) {
	t, err := c.target(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.hub.targetStatus(ctx, t)
}

func (h *Hub) targetStatus(ctx context.Context, t *config.Target) (*TargetStatus, error) {
	state, err := h.store.Inbox.TargetState(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	tx, err := h.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	stored, err := tx.InForce()
	if err != nil {
		return nil, err
	}
	zone := stored.Config.Zone
	status := &TargetStatus{
		Name: t.Name, Description: t.Description, Source: t.Source, Entity: t.Entity, Destination: t.Destination(), Schedule: string(t.Schedule),
		Full: t.Full(), Delivered: moment(state.SentAt, zone), Checked: moment(state.CheckedAt, zone),
		Keyless: state.Keyless, Unwritten: state.Unwritten, Problems: state.Problems, Failure: state.Failure,
	}
	unseen, err := tx.RevisionAfter(state.Version)
	if err != nil {
		return nil, err
	}
	if unseen != nil {
		status.Behind = moment(unseen.CommittedAt, zone)
	}
	files, err := tx.OutgoingFiles(t.Name, state.Sent)
	for _, file := range files {
		if file.Number == state.Sent {
			status.Last = new(targetFile(file))
		} else if status.Waiting = append(status.Waiting, targetFile(file)); status.Behind.IsZero() || file.MadeAt < status.Behind.Unix() {
			status.Behind = moment(file.MadeAt, zone)
		}
	}
	return status, err
}

func targetFile(file store.OutgoingFile) TargetFile { return TargetFile{file.Name, file.Records} }

// A TargetRun says how to run a target.
type TargetRun struct {
	// Trial only tells what would be sent.
	Trial bool
	// Every sends all records to a target that otherwise gets only changes.
	Every bool
	// Folder takes the place of the destination. Only the hub's owner may give one.
	Folder string
}

// A TargetOutcome is what a run did, or would do.
type TargetOutcome struct {
	// Files includes those that an earlier run made and could not deliver.
	Files                           []TargetFile
	Retirements, Keyless, Unwritten int
	// Problems has the first MaxPage of the unwritten records.
	Problems []TargetProblem
}

// RunTarget runs a target now. It may return an outcome beside an error.
func (c *Caller) RunTarget(ctx context.Context, name string, run TargetRun) (*TargetOutcome, error) {
	if _, err := c.target(ctx, name); err != nil {
		return nil, err
	}
	if run.Folder != "" && !c.owner {
		return nil, fail(Forbidden, "only the hub's owner may name a folder")
	}
	if !run.Trial {
		if err := c.note(ctx, eventRunTarget, "target "+name, ""); err != nil {
			return nil, err
		}
	}
	return c.hub.writeBack(ctx, name, run)
}

// StartTarget has a serving hub run a target soon, and try again until it succeeds.
func (c *Caller) StartTarget(ctx context.Context, name string) error {
	t, err := c.target(ctx, name)
	if err != nil {
		return err
	}
	if t.Destination() == "" {
		return noDestination(t)
	}
	if err := c.note(ctx, eventRunTarget, "target "+name, ""); err != nil {
		return err
	}
	return c.hub.jobs.Hurry(ctx, jobs.Name{Kind: targetJob, Key: name})
}

func noDestination(t *config.Target) error {
	return fail(Conflict, "the target %s has no destination; give it to or post, or run it with a folder", t.Name)
}
