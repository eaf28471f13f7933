package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A CostEntry gives a product a cost on days when it has none.
type CostEntry struct {
	// Product is a golden ID, or source:key.
	Product string
	// Cost is the price of Per units, or of one if that is blank.
	Cost, Per string
	// During needs both its ends, so that the entry cannot outrank a cost that a source sends for later days.
	During model.Period
	Reason string
}

// maxCostDays bounds the days of one entry.
const maxCostDays = 732

// EnterCost pins a missing cost, as an act that whoever may close can make and undo without being a steward.
func (c *Caller) EnterCost(ctx context.Context, entry CostEntry) (*Act, error) {
	return c.makeAct(ctx, func(v *View) (*store.Act, error) { return v.checkCost(entry) })
}

func (v *View) checkCost(entry CostEntry) (*store.Act, error) {
	during, reason := entry.During, strings.TrimSpace(entry.Reason)
	switch err := v.closer(); {
	case err != nil:
		return nil, err
	case reason == "" || len(reason) > maxReasonBytes:
		return nil, fail(Invalid, "a cost needs a reason of up to %d bytes", maxReasonBytes)
	case during.From == 0 || during.To < during.From || during.To > during.From.AddDays(maxCostDays):
		return nil, fail(Invalid, "a cost needs a first and a last day, in that order and at most %d days apart", maxCostDays)
	}
	entity := v.config.WriteOffEntity(writeoff.Product)
	product, err := v.costedProduct(entity.Name, entry.Product, during.From)
	if err != nil {
		return nil, err
	}
	request := Request{Kind: model.ActPin, Entity: entity.Name, IDs: []string{product.ID}, Values: map[string]string{writeoff.Cost: entry.Cost}, During: during}
	if entity.Attributes.Named(writeoff.CostPer) != nil || entry.Per != "" {
		request.Values[writeoff.CostPer] = cmp.Or(entry.Per, "1")
	}
	act := &store.Act{Kind: request.Kind, Reason: reason, Actor: v.caller.subject.Name, Status: Pending}
	if slices.Contains(v.config.Spec.NeedApproval, act.Kind) {
		act.Status = Held
	}
	act.Request.Seen = v.Revision()
	if err := v.checkDecision(request, act); err != nil {
		return nil, err
	}
	if values := act.Request.Values; strings.HasPrefix(values[writeoff.Cost], "-") || strings.HasPrefix(values[writeoff.CostPer], "-") || values[writeoff.CostPer] == "0" {
		return nil, fail(Invalid, "a cost cannot be negative, and must be for more than 0 units")
	}
	if !v.mayEnterCost(act) {
		return nil, fail(Forbidden, "no policy allows %s to close periods and to see every source's costs", v.caller.subject.Name)
	}
	if day := books.CostedOn(entity, product.version, during); day != 0 {
		return nil, fail(Conflict, "%s has a cost on %s; enter one only for days that have none, or have a steward pin it", product.ID, day)
	}
	return act, nil
}

func (v *View) costedProduct(entity, name string, day model.Date) (product *Record, err error) {
	if key := model.ParseReference(name); key.Key != "" {
		var matches []*Match
		if matches, err = v.ByKey(entity, day, key); err == nil && matches[0] != nil {
			product = matches[0].Record
		}
	} else {
		var records []*Record
		if records, err = v.ByID(entity, name); err == nil {
			product = records[0]
		}
	}
	if product == nil {
		return nil, cmp.Or(err, fail(NotFound, "there is no %s %q on %s; a steward can create it, or map its key", entity, name, day))
	}
	return product, nil
}

// mayEnterCost reports whether an act is such as EnterCost makes, and the subject one who may make it.
func (v *View) mayEnterCost(act *store.Act) bool {
	if act.Kind != model.ActPin || act.Request.During.From == 0 || act.Request.During.To == 0 || v.closer() != nil {
		return false
	}
	for name := range act.Request.Values {
		if name != writeoff.Cost && name != writeoff.CostPer {
			return false
		}
	}
	terms := v.newScreen().terms
	return act.Entity == terms.entity.Name && !terms.partial(unplaced) && v.grants.Allows(access.Close, access.Target{Entity: act.Entity})
}
