package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// The steps of a load once its bytes are kept. Publishing follows, by each subscriber's cursor.
const (
	stepDecode = "decode"
	stepCheck  = "check"
	stepApply  = "apply"
)

// smallLoad is the most bytes of a delivery that is not worth a job, a checkpoint or a commit of its own.
const smallLoad = 64 << 10

type processing struct {
	// release names who lets a held load through, and why.
	release  *store.Revision
	progress Progress
}

// An attempt is one receipt on its way to being applied. Err is why it was not, and step where that was found.
type attempt struct {
	*store.Receipt
	delivery *applier.Delivery
	// configuration is the fingerprint of the one under which it was read.
	configuration string
	// kept says that a checkpoint names its parts, or a commit may.
	kept bool
	step string
	err  error
	// decoding and applying are how long those steps took.
	decoding, applying time.Duration
}

func (a *attempt) small() bool { return a.Size <= smallLoad }

// process takes receipts as far as they can go, with their feeds' turns held. One that fails leaves the later ones of
// its feed as they are. It is idempotent: a load that has committed is only marked as applied.
func (h *Hub) process(ctx context.Context, receipts []*store.Receipt, how processing) error {
	attempts, err := h.prepare(ctx, receipts)
	if err != nil {
		return err
	}
	if err := h.decodeAll(ctx, attempts, how.progress); err != nil {
		return err
	}
	for _, together := range revisionsOf(unblocked(attempts)) {
		h.apply(ctx, attempts, together, how.release)
	}
	return h.settle(ctx, attempts)
}

// errBehind is the outcome of an attempt that was given up because an earlier one of its feed is still pending.
var errBehind = errors.New("an earlier load of its feed is pending")

// decided reports whether an attempt has an outcome that trying again would not change.
func (a *attempt) decided() bool {
	return a.err == nil || errors.Is(a.err, errTurnedDown) || errors.As(a.err, &applier.Hold{}) || errors.As(a.err, &applier.Refusal{})
}

// unblocked returns the attempts that are ready, and gives up those that stand behind a failure.
func unblocked(attempts []*attempt) (ready []*attempt) {
	blocked := map[string]bool{}
	for _, a := range attempts {
		switch {
		case blocked[a.Feed] && a.err == nil && a.step != "":
			a.err = errBehind
		case !a.decided():
			blocked[a.Feed] = true
		case a.err == nil && a.step != "":
			ready = append(ready, a)
		}
	}
	return ready
}

// prepare returns an attempt for each receipt. One that has been applied has no step left.
func (h *Hub) prepare(ctx context.Context, receipts []*store.Receipt) ([]*attempt, error) {
	tx, err := h.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	attempts, ids := make([]*attempt, len(receipts)), make([]model.LoadID, len(receipts))
	for i, receipt := range receipts {
		attempts[i], ids[i] = &attempt{Receipt: receipt}, receipt.ID
	}
	applied, err := tx.Applied(ids)
	if err != nil {
		return nil, err
	}
	stored, err := tx.InForce()
	if err != nil {
		return nil, err
	}
	waiting, corrections := h.checkCurrent(stored), map[string]feed.Corrections{}
	for _, a := range attempts {
		if applied[a.ID] {
			continue
		}
		if a.step, a.configuration, a.err = stepCheck, stored.Fingerprint, waiting; waiting != nil {
			continue
		}
		if corrections[a.Feed] == nil {
			if corrections[a.Feed], err = tx.Corrections(a.Feed); err != nil {
				return nil, err
			}
		}
		a.delivery, a.err = applier.NewDelivery(stored.Config, a.Receipt, corrections[a.Feed])
	}
	return attempts, nil
}

// revisionsOf parts attempts, in their order, into those that can share a revision. Two changes of one record never do,
// so that each has its event.
func revisionsOf(attempts []*attempt) (all [][]*attempt) {
	named := map[model.RecordKey]bool{}
	for i, a := range attempts {
		var entries []feed.Entry
		if records := a.delivery.Records; records != nil && a.small() {
			entries = records.Entries
		}
		// Whether an upsert matches another record depends on all that came before it.
		if i == 0 || a.Upsert != nil && a.Upsert.RefuseMatches || slices.ContainsFunc(entries, func(e feed.Entry) bool { return named[e.Key] }) {
			all = append(all, nil)
			clear(named)
		}
		all[len(all)-1] = append(all[len(all)-1], a)
		for _, entry := range entries {
			named[entry.Key] = true
		}
	}
	return all
}

// apply commits some of the attempts in one revision or, if that fails, in halves, until those that are at fault stand alone.
func (h *Hub) apply(ctx context.Context, attempts, together []*attempt, release *store.Revision) {
	unblocked(attempts)
	together = slices.DeleteFunc(slices.Clone(together), func(a *attempt) bool { return a.err != nil })
	if len(together) == 0 {
		return
	}
	began := time.Now()
	err := h.commitLoads(ctx, together, release)
	for _, a := range together {
		a.applying += time.Since(began)
	}
	switch {
	case err == nil:
		for _, a := range together {
			a.step = ""
		}
	case len(together) == 1:
		if together[0].step, together[0].err = stepApply, err; together[0].decided() {
			together[0].step = stepCheck
		}
	default:
		h.apply(ctx, attempts, together[:len(together)/2], release)
		h.apply(ctx, attempts, together[len(together)/2:], release)
	}
}

func (h *Hub) commitLoads(ctx context.Context, attempts []*attempt, release *store.Revision) error {
	// Pushes that come in crowds are compared later, all at once.
	if len(attempts) == 1 {
		if err := attempts[0].delivery.FindRepeats(ctx, h.store, h.ledger); err != nil {
			return err
		}
	}
	commit, err := applier.Begin(ctx, h.store, h.blobs)
	if err != nil {
		return err
	}
	defer commit.Close()
	ids := make([]model.LoadID, len(attempts))
	for i, a := range attempts {
		ids[i] = a.ID
	}
	applied, err := commit.Tx.Applied(ids)
	if err != nil {
		return err
	}
	var revision store.Revision
	var deliveries []*applier.Delivery
	var senders []string
	for _, a := range attempts {
		if applied[a.ID] {
			continue
		}
		if err := h.checkConditions(ctx, commit.Tx, a); err != nil {
			return err
		}
		if deliveries, revision.Loads = append(deliveries, a.delivery), append(revision.Loads, a.ID); !slices.Contains(senders, a.Sender) {
			senders = append(senders, a.Sender)
		}
	}
	if deliveries == nil {
		return nil
	}
	if err := commit.Load(release != nil, deliveries...); err != nil {
		return err
	}
	if revision.Cause, revision.Actor = "load", strings.Join(senders, ", "); release != nil {
		revision.Actor, revision.Reason = release.Actor, release.Reason
	}
	// A commit that reports an error may still have landed.
	for _, a := range attempts {
		a.kept = true
	}
	return commit.Finish(revision)
}

// settle records what became of each attempt, and returns the first failure that is the hub's own.
func (h *Hub) settle(ctx context.Context, attempts []*attempt) (failure error) {
	var applied []model.LoadID
	for _, a := range attempts {
		if a.err == nil {
			applied = append(applied, a.ID)
		}
	}
	if applied != nil {
		failure = h.store.Inbox.SettleApplied(applied)
	}
	for _, a := range attempts {
		h.account(ctx, a)
		h.tidy(a)
		if a.err != nil {
			failure = cmp.Or(failure, h.setBack(ctx, a))
		} else if a.Cause != "" || !a.Pushed {
			h.resolve(ctx, loadObject(a.ID))
		}
	}
	h.alertQuarantined(ctx, attempts)
	return failure
}

// tidy removes what was decoded for an attempt, unless it has been applied or the next attempt can use it.
func (h *Hub) tidy(a *attempt) {
	d := a.delivery
	if d != nil && !a.decided() && !a.small() && d.Records != nil {
		_ = d.Checkpoint(a.configuration) // Without it the file is decoded again.
	}
	if d != nil && a.err != nil && (a.decided() || !a.kept) {
		d.Abandon()
	}
	if a.decided() && !a.small() {
		applier.DropCheckpoint(h.blobs, a.ID)
	}
}

// setBack records and tells why an attempt was not applied. It returns an error if that is no fault of the delivery's.
func (h *Hub) setBack(ctx context.Context, a *attempt) error {
	inbox := h.store.Inbox
	if sealed, is := errors.AsType[applier.Sealed](a.err); is {
		if err := inbox.SealCause(ctx, a.ID, h.blobs.Secret.Seal([]byte(sealed.Cause))); err != nil {
			return err
		}
	}
	status, err := Pending, shown(a.err)
	switch {
	case errors.Is(err, errTurnedDown), errors.Is(err, errBehind):
		return nil
	case errors.As(err, &applier.Hold{}):
		status = Held
	case errors.As(err, &applier.Refusal{}):
		status = Refused
	case ctx.Err() != nil, a.Status != Pending:
		return err
	case !errors.As(err, new(*Error)):
		// On a full disk this fails too, and the alert must do.
		_ = inbox.Fail(ctx, a.ID, a.step, fmt.Sprintf("the step %s failed in the hub, and is tried again; its alert says why", a.step))
		h.alertLoad(ctx, a, fmt.Sprintf("load %d failed, and is tried again: %v", a.ID, err), "")
		return alerted{err}
	case a.Cause == err.Error():
		return nil
	}
	if failure := inbox.Settle(ctx, a.ID, status, err.Error()); failure != nil {
		return failure
	}
	switch {
	case status == Pending:
		h.alertLoad(ctx, a, fmt.Sprintf("load %d waits: %v", a.ID, err), "")
	case a.Upsert == nil || status == Held: // Whoever sends an upsert is told that it is refused.
		h.alertLoad(ctx, a, fmt.Sprintf("load %d is %s", a.ID, status), err.Error())
	}
	return nil
}

func (h *Hub) alertLoad(ctx context.Context, a *attempt, message, detail string) {
	alert := Alert{Topic: loadObject(a.ID), Feed: a.Feed, Load: a.ID, Step: a.step, Message: message, Detail: detail}
	if errors.As(a.err, &applier.Hold{}) {
		alert.Priority = feed.Normal
	}
	h.raise(ctx, alert)
}
