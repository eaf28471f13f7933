package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Act is something that a steward did, with who, when and why.
type Act struct {
	ID model.ActID
	Request
	Actor string
	At    time.Time
	// Status is Held while it waits for a second person, who is then the Reviewer.
	Status   Status
	Reviewer string
	// Cause says why it was refused or discarded.
	Cause string
	// Revision applied it.
	Revision model.Revision
	// Result is the ID of the record that a merge left or a creation made.
	Result string
}

// Act records a steward's act and applies it, unless it must wait for approval. One that is stale or contradicts
// another is recorded as refused, and returned with a Conflict.
func (c *Caller) Act(ctx context.Context, request Request) (*Act, error) {
	return c.makeAct(ctx, func(v *View) (*store.Act, error) { return v.prepareAct(request) })
}

// makeAct records and concludes the act that prepare makes of a view, which is closed before anything is written.
func (c *Caller) makeAct(ctx context.Context, prepare func(*View) (*store.Act, error)) (*Act, error) {
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	act, err := prepare(v)
	if v.Close(); err != nil {
		return nil, err
	}
	if err := c.addAct(ctx, act); err != nil {
		return nil, err
	}
	return c.conclude(ctx, act)
}

func (v *View) prepareAct(request Request) (*store.Act, error) {
	act, err := v.check(request)
	if err != nil {
		return nil, err
	}
	// What took two people to do takes two to undo.
	undone := act
	if act.Kind == model.ActUndo {
		if undone, err = v.visibleAct(act.Request.Undoes); err != nil {
			return nil, err
		}
	}
	if act.Status = Pending; slices.Contains(v.config.Spec.NeedApproval, act.Kind) || slices.Contains(v.config.Spec.NeedApproval, undone.Kind) {
		act.Status = Held
	}
	return act, nil
}

// conclude applies an act if it is pending, and returns what became of it.
func (c *Caller) conclude(ctx context.Context, stored *store.Act) (*Act, error) {
	if stored.Status == Pending {
		if err := c.hub.enact(ctx, stored); err != nil {
			return nil, err
		}
	}
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if stored, err = c.hub.store.Inbox.Act(ctx, stored.ID); err != nil {
		return nil, err
	}
	act, err := v.describeAct(stored)
	if err == nil && act.Status == Refused {
		err = fail(Conflict, "%s", act.Cause)
	}
	return act, err
}

// enact takes a pending act as far as it can go. It is idempotent.
func (h *Hub) enact(ctx context.Context, act *store.Act) error {
	commit, err := applier.Begin(ctx, h.store, h.blobs)
	if err != nil {
		return err
	}
	defer commit.Close()
	// Under the applier's lock, this tells whether another process got here first.
	if act, err = h.store.Inbox.Act(ctx, act.ID); err != nil || act.Status != Pending {
		return err
	}
	done, err := commit.Tx.RevisionOf(act.ID)
	if err == nil && done == nil {
		if err = commit.Act(act); err == nil {
			err = commit.Finish(store.Revision{Cause: act.Kind, ActID: act.ID, Actor: act.Actor, Reason: act.Reason})
		}
	}
	if act.Status = Applied; errors.As(shown(err), new(*Error)) {
		act.Status, act.Cause = Refused, err.Error()
	} else if err != nil {
		return err
	}
	_, err = h.store.Inbox.MoveAct(ctx, act, Pending)
	return err
}

// Approve applies an act that waits for a second person.
func (c *Caller) Approve(ctx context.Context, id model.ActID) (*Act, error) {
	return c.review(ctx, id, Pending, "")
}

// Reject turns down an act that waits for a second person. Its own actor may do so.
func (c *Caller) Reject(ctx context.Context, id model.ActID, reason string) (*Act, error) {
	return c.review(ctx, id, Discarded, reason)
}

// is reports whether a name is the caller's own, however it is typed, and so no second person's.
func (c *Caller) is(name string) bool {
	return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(c.subject.Name))
}

func (c *Caller) review(ctx context.Context, id model.ActID, to Status, cause string) (*Act, error) {
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	act, err := v.visibleAct(id)
	if v.Close(); err != nil {
		return nil, err
	}
	if to == Pending && c.is(act.Actor) {
		return nil, fail(Forbidden, "act %d needs a second person, and %s made it", id, act.Actor)
	}
	was := act.Status
	act.Status, act.Cause, act.Reviewer = to, cause, c.subject.Name
	if moved, err := c.reviewAct(ctx, act); err != nil {
		return nil, err
	} else if !moved {
		return nil, fail(Conflict, "act %d is %s, and waits for no approval", id, was)
	}
	return c.conclude(ctx, act)
}

// Act returns one act.
func (v *View) Act(id model.ActID) (*Act, error) {
	act, err := v.visibleAct(id)
	if err != nil {
		return nil, err
	}
	return v.describeAct(act)
}

func (v *View) visibleAct(id model.ActID) (*store.Act, error) {
	act, err := v.caller.hub.store.Inbox.Act(v.ctx, id)
	if err != nil {
		return nil, err
	}
	if act != nil {
		if err := v.authorise(act); !errors.As(err, new(*Error)) {
			return act, err
		}
	}
	return nil, fail(NotFound, "there is no act %d", id)
}

// Acts returns up to limit of the acts that the subject could itself have made, newest first. A blank status and a
// zero before pick all.
func (v *View) Acts(status Status, before model.ActID, limit int) (acts []*Act, err error) {
	if err := cmp.Or(v.steward(""), checkLimit(limit), checkStatus(status)); err != nil {
		return nil, err
	}
	for len(acts) < limit {
		stored, err := v.caller.hub.store.Inbox.Acts(v.ctx, status, before, limit-len(acts))
		if err != nil || len(stored) == 0 {
			return acts, err
		}
		for _, act := range stored {
			if before, err = act.ID, v.authorise(act); errors.As(err, new(*Error)) {
				continue
			} else if err != nil {
				return nil, err
			}
			described, err := v.describeAct(act)
			if err != nil {
				return nil, err
			}
			acts = append(acts, described)
		}
	}
	return acts, nil
}

func (v *View) steward(entity string) error {
	if v.grants.Regions(access.Steward, entity) == nil {
		return fail(Forbidden, "no policy allows %s to act as a steward", v.caller.subject.Name)
	}
	return nil
}

func (v *View) describeAct(stored *store.Act) (*Act, error) {
	r := stored.Request
	act := &Act{
		ID: stored.ID, Actor: stored.Actor, At: moment(stored.MadeAt, v.config.Zone), Status: stored.Status, Reviewer: stored.Reviewer, Cause: stored.Cause,
		Request: Request{
			Kind: stored.Kind, Entity: stored.Entity, Reason: stored.Reason, Seen: r.Seen, During: r.During, Load: r.Load, Row: r.Row,
			Discard: r.Correction.Discard, Undoes: r.Undoes, Values: r.Correction.Fields,
		},
	}
	for _, id := range r.Goldens {
		act.IDs = append(act.IDs, id.Format(stored.Entity))
	}
	for _, key := range r.Keys {
		act.Keys = append(act.Keys, model.Reference{Source: key.Source, Key: key.Key})
	}
	if r.Values != nil {
		act.Values = map[string]string{}
		for attribute, text := range r.Values {
			act.Values[attribute] = strings.ReplaceAll(text, model.ListSeparator, "|")
		}
	}
	v.mutex.Lock()
	revision, err := v.tx.RevisionOf(stored.ID)
	if v.mutex.Unlock(); revision == nil {
		return act, err
	}
	act.Status, act.Revision = Applied, revision.ID
	var result []*Record
	if _, hidden := v.entity(stored.Entity); hidden != nil {
		return act, nil
	} else if stored.Kind == model.ActMerge {
		result, err = v.ByID(stored.Entity, act.IDs[0])
	} else if stored.Kind == model.ActCreate {
		var matches []*Match
		if matches, err = v.ByKey(stored.Entity, 0, applier.CreatedKey(stored.ID)); err == nil && matches[0] != nil {
			result = []*Record{matches[0].Record}
		}
	}
	if len(result) > 0 && result[0] != nil {
		act.Result = result[0].ID
	}
	return act, err
}
