package hub

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Request is what a steward asks for. Every kind needs a Reason, and beside it:
//
//	merge, not_a_match  Entity, two or more IDs
//	unmerge             Entity, one ID, the Keys to take out of it
//	pin                 Entity, one ID, Values; During for dated attributes
//	clear               as pin, with the attributes as the keys of Values
//	create              Entity, Values
//	map_key             Entity, one ID, one of Keys, During
//	correct             Load, Row, and either Values by field name or Discard
//	undo                Undoes
type Request struct {
	// Kind is one of model.ActKinds.
	Kind, Entity, Reason string
	// Seen is the revision at which the steward looked at the records; zero is now. If one has changed since, the act is refused.
	Seen model.Revision
	IDs  []string
	Keys []model.Reference
	// Values are written as in an export, but a reference is source:key.
	Values  map[string]string
	During  model.Period
	Load    model.LoadID
	Row     int64
	Discard bool
	Undoes  model.ActID
}

const (
	maxReasonBytes = 2000
	maxActIDs      = 100
)

// check turns a request that the subject may make into an act.
func (v *View) check(r Request) (act *store.Act, err error) {
	switch r.Reason = strings.TrimSpace(r.Reason); {
	case !slices.Contains(model.ActKinds, r.Kind):
		return nil, invalid(model.Unknown("act", r.Kind, model.ActKinds))
	case r.Reason == "" || len(r.Reason) > maxReasonBytes:
		return nil, fail(Invalid, "an act needs a reason of up to %d bytes", maxReasonBytes)
	case r.During.To != 0 && r.During.To < r.During.From:
		return nil, fail(Invalid, "the period ends on %s, before it starts on %s", r.During.To, r.During.From)
	case r.Seen < 0 || r.Seen > v.Revision():
		return nil, fail(Invalid, "the hub's revisions go up to %d, not %d", v.Revision(), r.Seen)
	}
	if err := v.steward(""); err != nil && (r.Kind != model.ActUndo || v.closer() != nil) {
		return nil, err
	}
	if r.During.To == model.LastDate {
		r.During.To = 0
	}
	act = &store.Act{Kind: r.Kind, Reason: r.Reason, Actor: v.caller.subject.Name}
	act.Request.Seen = cmp.Or(r.Seen, v.Revision())
	switch r.Kind {
	case model.ActCorrect:
		err = v.checkCorrection(r, act)
	case model.ActUndo:
		err = v.checkUndo(r, act)
	default:
		err = v.checkDecision(r, act)
	}
	if err != nil {
		return nil, err
	}
	if err := v.authorise(act); err != nil {
		return nil, err
	}
	return act, v.conceal(act)
}

func (v *View) checkUndo(r Request, act *store.Act) error {
	undone, err := v.Act(r.Undoes)
	switch {
	case err != nil:
		return err
	case undone.Status != Applied:
		return fail(Conflict, "act %d is %s, so there is nothing to undo", r.Undoes, undone.Status)
	case undone.Kind == model.ActUndo:
		return fail(Invalid, "act %d is an undo; make the act that it took back again", r.Undoes)
	}
	act.Entity, act.Request.Undoes = undone.Entity, r.Undoes
	return nil
}

func (v *View) checkCorrection(r Request, act *store.Act) error {
	load, err := v.Load(r.Load)
	if err != nil {
		return err
	}
	rows, err := v.Quarantine(r.Load, r.Row-1, 1)
	f := v.config.Feeds[load.Feed]
	switch {
	case err != nil:
		return err
	case f == nil || len(rows) == 0 || rows[0].Row != r.Row:
		return fail(NotFound, "load %d has no quarantined row %d; give the row number that the load lists, which need not be that of the line in the file", r.Load, r.Row)
	case (len(r.Values) > 0) == r.Discard:
		return fail(Invalid, "a correction either sets fields or discards the row")
	}
	act.Request.Load, act.Request.Row, act.Request.Signature = r.Load, r.Row, rows[0].Signature
	act.Request.Correction = feed.Correction{Fields: r.Values, Discard: r.Discard}
	return invalid(model.AllKnown("field", slices.Sorted(maps.Keys(r.Values)), f.Fields()))
}

func (v *View) checkDecision(r Request, act *store.Act) error {
	entity, err := v.entity(r.Entity)
	if err != nil {
		return err
	}
	act.Entity = r.Entity
	switch several := r.Kind == model.ActMerge || r.Kind == model.ActNotAMatch; {
	case several && (len(r.IDs) < 2 || len(r.IDs) > maxActIDs):
		return fail(Invalid, "%s needs from 2 to %d IDs", r.Kind, maxActIDs)
	case r.Kind == model.ActCreate:
		r.IDs = nil
	case !several && len(r.IDs) != 1:
		return fail(Invalid, "%s needs one ID", r.Kind)
	}
	records, err := v.ByID(r.Entity, r.IDs...)
	if err != nil {
		return err
	}
	for i, record := range records {
		if record == nil {
			return fail(NotFound, "there is no %s %q", r.Entity, r.IDs[i])
		}
		if slices.Contains(act.Request.Goldens, record.version.ID) {
			return fail(Conflict, "%s is named twice, or has been merged with another of the IDs; to part its records, unmerge it", record.ID)
		}
		act.Request.Goldens = append(act.Request.Goldens, record.version.ID)
	}
	switch r.Kind {
	case model.ActUnmerge:
		if r.Keys, err = v.storedKeys(r.Entity, r.Keys); err == nil {
			act.Request.Keys, err = leaving(records[0], r.Keys)
		}
	case model.ActMapKey:
		if len(r.Keys) != 1 || r.Keys[0].Key == "" || len(r.Keys[0].Key) > feed.MaxKeyBytes || strings.ContainsRune(r.Keys[0].Key, 0) {
			return fail(Invalid, "map_key needs one key, written as source:key")
		}
		// With a start of its own, the mapping is not the record that the source may later send under the key.
		if r.During.To != 0 {
			r.During.From = max(r.During.From, model.FirstDate)
		}
		act.Request.Keys, act.Request.During = []model.RecordKey{{Source: r.Keys[0].Source, Key: asFiled(r.Keys[0].Key)}}, r.During
		err = invalid(model.AllKnown("source", []string{r.Keys[0].Source}, v.config.Sources[:len(v.config.Sources)-1]))
	case model.ActPin, model.ActClear, model.ActCreate:
		if act.Request.Values, err = readValues(entity, r); r.Kind != model.ActCreate {
			act.Request.During = r.During
		}
		if err == nil {
			err = v.checkReferences(entity, act.Request.Values)
		}
	}
	return err
}

// checkReferences refuses a reference that could never name anything. Its key may be one that has yet to be sent.
func (v *View) checkReferences(entity *config.Entity, values map[string]string) error {
	var sources []string
	for _, attribute := range entity.Attributes {
		if attribute.To == "" {
			continue
		}
		for member := range index.Members(attribute, values[attribute.Name]) {
			sources = append(sources, model.ParseReference(member).Source)
		}
	}
	return invalid(model.AllKnown("source", sources, v.config.Sources))
}

// leaving returns the source records of a golden record that have the given keys.
func leaving(record *Record, keys []model.Reference) (identities []model.RecordKey, err error) {
	for _, key := range keys {
		before := len(identities)
		for _, member := range record.version.Members {
			if record.seesMember(member) && member.Canonical() == key.Canonical() {
				identities = append(identities, member.Identity())
			}
		}
		if len(identities) == before {
			return nil, fail(NotFound, "%s has no source record %s", record.ID, key)
		}
	}
	return identities, nil
}

func readValues(entity *config.Entity, r Request) (map[string]string, error) {
	if len(r.Values) == 0 {
		return nil, fail(Invalid, "%s needs at least one attribute", r.Kind)
	}
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Values)) {
		attribute, text := entity.Attributes.Named(name), strings.TrimSpace(r.Values[name])
		var err error
		switch {
		case attribute == nil:
			return nil, invalid(entity.Attributes.Unknown(name))
		case r.During != (model.Period{}) && !attribute.Dated:
			return nil, fail(Invalid, "%s is not dated, so its value cannot hold for a period", name)
		case r.Kind == model.ActClear:
			values[name] = ""
			continue
		case text == "":
			return nil, fail(Invalid, "%s is blank; to remove a value, clear it", name)
		}
		if values[name], err = readValue(attribute, text); err != nil {
			return nil, err
		}
	}
	return values, checkTogether(entity, values)
}

// readValue returns the canonical form of a value that a caller gives, in which | parts a list's members.
func readValue(attribute *model.Attribute, text string) (string, error) {
	if attribute.Type == model.TypeList {
		text = strings.ReplaceAll(text, "|", model.ListSeparator)
	}
	text, err := notation.ReadValue(attribute, strings.ToValidUTF8(text, "?"))
	if err != nil {
		return "", fail(Invalid, "%s: %w", attribute.Name, err)
	}
	return text, nil
}

// checkTogether refuses a number without the others that give it its meaning, such as a price without its quantity.
func checkTogether(entity *config.Entity, values map[string]string) error {
	for i, a := range entity.Attributes {
		for j, b := range entity.Attributes {
			if values[a.Name] != "" && values[b.Name] == "" && a.Numeric() && b.Numeric() && entity.Survival.Together(i, j) {
				return fail(Invalid, "%s and %s come together; give both", a.Name, b.Name)
			}
		}
	}
	return nil
}

// authorise returns an Error unless the subject may make an act, and so also see, approve or undo it.
func (v *View) authorise(act *store.Act) error {
	forbidden := fail(Forbidden, "no policy allows %s to make this act", v.caller.subject.Name)
	switch act.Kind {
	case model.ActUndo:
		_, err := v.visibleAct(act.Request.Undoes)
		return err
	case model.ActCorrect:
		load, err := v.Load(act.Request.Load)
		if err != nil {
			return err
		}
		if f := v.config.Feeds[load.Feed]; f == nil || !v.wholly(access.Steward, feedTarget(f)) || !v.seesQuotes(load.Feed, load.Sender) {
			return forbidden
		}
		return nil
	}
	entity, err := v.entity(act.Entity)
	if err != nil || v.mayEnterCost(act) {
		return err
	}
	v.mutex.Lock()
	versions, err := v.tx.Resolve(act.Entity, act.Request.Goldens)
	if v.mutex.Unlock(); err != nil {
		return err
	}
	var scopes []model.Scope
	for _, version := range versions {
		scopes = append(scopes, version.Scope)
	}
	// A new record, a new scope and a key that is as yet nobody's can each reach any bottler.
	moves := entity.Scoped() && slices.ContainsFunc([]string{entity.Spec.Scope.Bottler, entity.Spec.Scope.Branch, entity.Spec.Scope.Follows},
		func(name string) bool { _, set := act.Request.Values[name]; return set })
	if len(versions) < max(1, len(act.Request.Goldens)) || moves || act.Kind == model.ActMapKey {
		scopes = append(scopes, unplaced)
	}
	for _, scope := range scopes {
		target := access.Target{Entity: act.Entity, Source: model.Steward, Scope: scopeOf(entity, scope)}
		allowed := v.grants.Allows(access.Steward, target)
		for name := range act.Request.Values {
			// An attribute that has left the configuration no longer has the tags that would hide it.
			if target.Attribute = entity.Attributes.Named(name); target.Attribute == nil && !v.Operates() {
				return forbidden
			}
			allowed = allowed && v.grants.Allows(access.Steward, target) && v.grants.Allows(access.Read, target)
		}
		if !allowed || slices.ContainsFunc(act.Request.Keys, func(key model.RecordKey) bool { return !v.class(entity, scope).SeesSource(key.Source) }) {
			return forbidden
		}
	}
	return nil
}
