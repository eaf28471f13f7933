package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nayose-mdm/nayose/internal/store"
)

// errTurnedDown is the outcome of an upsert that has been discarded for a condition.
var errTurnedDown = errors.New("the upsert was turned down")

// checkConditions runs under the applier's lock, so what it finds still holds when the upsert commits. It also records a
// refusal under that lock, so that no replica applies later what another has refused.
func (h *Hub) checkConditions(ctx context.Context, tx *store.Tx, a *attempt) error {
	if a.Upsert == nil || a.Upsert.Conditions == (Conditions{}) {
		return nil
	}
	if receipt, err := h.store.Inbox.Receipt(ctx, a.ID); err != nil {
		return err
	} else if receipt.Status == Discarded {
		return errTurnedDown
	}
	sender := &Caller{hub: h, subject: a.Upsert.Subject, owner: a.Upsert.Owner}
	v, err := sender.viewOf(ctx, tx)
	if err != nil {
		return err
	}
	unmet, cause, err := v.unmet(a)
	if err != nil {
		return err
	}
	if unmet != "" {
		if err := h.store.Inbox.TurnDown(ctx, a.Receipt, unmet, cause); err != nil {
			return err
		}
		return errTurnedDown
	}
	// It was checked against every change so far, so it must follow them all, even one that was received after it.
	load := &a.delivery.Load
	at, err := after(tx, a.delivery.Feed.Entity, a.Upsert.Key, load.Moment())
	load.SourceTime, load.Sequence = at.Time, at.Sequence
	return err
}

// unmet returns the kind of condition that an upsert fails, if any, and why.
func (v *View) unmet(a *attempt) (unmet store.Unmet, cause string, err error) {
	u, f := a.Upsert, a.delivery.Feed
	name := fmt.Sprintf("%s's %s %q", f.Source, f.Entity, u.Key.Key)
	own, err := v.own(f.Entity, u.Key)
	switch {
	case errors.As(err, new(*Error)):
		return store.UnmetETag, "its sender can no longer read " + name, nil
	case err != nil:
		return "", "", err
	case u.IfMatch != "" && own == nil:
		return store.UnmetETag, name + " does not exist; leave out If-Match to create it", nil
	case u.IfMatch != "" && !NamesETag(u.IfMatch, own.ETag, false):
		return store.UnmetETag, name + " has another ETag than If-Match names; get it again, and send the ETag with its quotes", nil
	case own != nil && NamesETag(u.IfNoneMatch, own.ETag, true):
		return store.UnmetETag, name + " exists, which If-None-Match rules out", nil
	case own != nil || !u.RefuseMatches:
		return "", "", nil
	}
	candidates, err := v.matchesOf(f, a.delivery.Records.Entries)
	if len(candidates) == 0 {
		return "", "", err
	}
	ids := make([]string, len(candidates))
	for i, candidate := range candidates {
		ids[i] = candidate.Record.ID
	}
	return store.UnmetMatch, fmt.Sprintf("%s is new, and matches %s; send it without refuseMatches if it is wanted all the same", name, strings.Join(ids, ", ")), nil
}
