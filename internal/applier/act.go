package applier

import (
	"maps"
	"slices"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// maxLinks bounds the pairs of records on which one act decides.
const maxLinks = 10_000

// An acting is a steward's act on its way to becoming decisions.
type acting struct {
	*work
	act       *store.Act
	subjects  []*store.Version
	decisions []store.Decision
}

// Act applies a steward's act. One that is stale, or that contradicts another, is refused.
func (c *Commit) Act(act *store.Act) error {
	if err := c.checkEngine(); err != nil {
		return err
	}
	var err error
	switch {
	case act.Kind == model.ActCorrect:
		err = c.correct(act)
	case act.Kind == model.ActUndo:
		err = c.undo(act)
	case c.Config.Entity(act.Entity) == nil:
		err = refuse("the entity %s is no longer in the configuration", act.Entity)
	default:
		err = (&acting{work: c.on(act.Entity), act: act}).decide()
	}
	if err != nil {
		return err
	}
	return c.settle()
}

func (a *acting) decide() (err error) {
	if err := a.readSubjects(); err != nil {
		return err
	}
	switch a.act.Kind {
	case model.ActMerge:
		err = a.linkSubjects(store.Same)
	case model.ActNotAMatch:
		err = a.linkSubjects(store.Apart)
	case model.ActUnmerge:
		err = a.unmerge()
	case model.ActPin, model.ActClear:
		a.state(store.Pinned, a.subjects[0].Anchor)
	case model.ActCreate:
		err = a.create()
	case model.ActMapKey:
		err = a.mapKey()
	}
	if err != nil {
		return err
	}
	if err := a.Tx.AddDecisions(a.decisions); err != nil {
		return err
	}
	return a.reconsider(a.decisions)
}

// reconsider marks the records of decisions that were made or withdrawn.
func (w *work) reconsider(decisions []store.Decision) error {
	w.strict = true
	var ids []model.RecordID
	for _, d := range decisions {
		ids = append(ids, d.RecordID)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	w.touched = append(w.touched, ids...)
	return w.refoldIDs(ids)
}

func (a *acting) readSubjects() error {
	if err := a.Tx.Goldens(a.act.Request.Goldens, func(v *store.Version) { a.subjects = append(a.subjects, v) }); err != nil {
		return err
	}
	for _, v := range a.subjects {
		if v.Revision > a.act.Request.Seen || len(v.Members) == 0 {
			return refuse("%s changed at revision %d, after revision %d at which this was decided; look at it again",
				v.ID.Format(v.Entity), v.Revision, a.act.Request.Seen)
		}
	}
	return nil
}

func (a *acting) add(d store.Decision) {
	d.ActID, d.Ordinal, d.Entity = a.act.ID, len(a.decisions), a.entity.Name
	a.decisions = append(a.decisions, d)
}

func idsOf(members []*model.SourceRecord) []model.RecordID {
	ids := make([]model.RecordID, len(members))
	for i, member := range members {
		ids[i] = member.ID
	}
	return ids
}

// link decides on every pair across two sides, so that the decision outlives any one record.
func (a *acting) link(kind store.DecisionKind, these, those []model.RecordID) error {
	if len(a.decisions)/2+len(these)*len(those) > maxLinks {
		return refuse("an act decides on at most %d pairs of source records", maxLinks)
	}
	for _, this := range these {
		for _, that := range those {
			a.add(store.Decision{RecordID: this, Kind: kind, OtherID: that})
			a.add(store.Decision{RecordID: that, Kind: kind, OtherID: this})
		}
	}
	return nil
}

func (a *acting) linkSubjects(kind store.DecisionKind) error {
	for i, this := range a.subjects {
		for _, that := range a.subjects[:i] {
			if err := a.link(kind, idsOf(this.Members), idsOf(that.Members)); err != nil {
				return err
			}
		}
	}
	return nil
}

// unmerge parts some records from the rest, and withdraws the merges that joined the two sides.
func (a *acting) unmerge() error {
	var leaving, staying []model.RecordID
	for _, member := range a.subjects[0].Members {
		if slices.Contains(a.act.Request.Keys, member.Identity()) {
			leaving = append(leaving, member.ID)
		} else {
			staying = append(staying, member.ID)
		}
	}
	if len(leaving) == 0 || len(staying) == 0 {
		return refuse("name some of the source records of %s, but not all", a.subjects[0].ID.Format(a.entity.Name))
	}
	standing, err := a.Tx.Decisions(a.entity.Name, slices.Concat(leaving, staying))
	if err != nil {
		return err
	}
	across := slices.DeleteFunc(standing, func(d store.Decision) bool {
		return d.Kind != store.Same || slices.Contains(leaving, d.RecordID) == slices.Contains(leaving, d.OtherID)
	})
	if err := a.Tx.Withdraw(across, a.act.ID); err != nil {
		return err
	}
	return a.link(store.Apart, leaving, staying)
}

func (a *acting) state(kind store.DecisionKind, on model.RecordID) {
	request := a.act.Request
	for _, attribute := range slices.Sorted(maps.Keys(request.Values)) {
		a.add(store.Decision{
			RecordID: on, Kind: kind, Attribute: attribute, Value: request.Values[attribute],
			ValidFrom: request.During.From, ValidTo: request.During.To,
		})
	}
}

// CreatedKey returns the key of the source record that an act created.
func CreatedKey(act model.ActID) model.Reference {
	return model.Reference{Source: model.Steward, Key: strconv.FormatInt(int64(act), 10)}
}

func (a *acting) create() error {
	key := CreatedKey(a.act.ID)
	records, err := a.refoldKeys(key.Source, []model.RecordKey{{Source: key.Source, Key: key.Key}}, false)
	if err == nil {
		a.state(store.Stated, records[0].ID)
	}
	return err
}

func (a *acting) mapKey() error {
	written, during := a.act.Request.Keys[0], a.act.Request.During
	key := model.RecordKey{Source: written.Source, Key: model.CanonicalKey(written.Key), From: during.From}
	records, err := a.refoldKeys(key.Source, []model.RecordKey{key}, false)
	if err != nil {
		return err
	}
	for _, r := range a.dirty {
		if known := r.Entry(); known.Golden != 0 && (known.Valid.Holds(during.From) || during.Holds(known.Valid.From)) {
			return refuse("%s:%s already names a record on some of those days; merge the two, or map other days", written.Source, written.Key)
		}
	}
	a.add(store.Decision{RecordID: records[0].ID, Kind: store.Aliased, Value: written.Key, ValidFrom: during.From, ValidTo: during.To})
	return a.link(store.Same, []model.RecordID{records[0].ID}, idsOf(a.subjects[0].Members))
}

func (c *Commit) correct(act *store.Act) error {
	request := act.Request
	row, err := c.Tx.QuarantinedRow(request.Load, request.Row)
	if err != nil {
		return err
	}
	if row == nil || row.Signature != request.Signature {
		return refuse("row %d of load %d no longer has that fault; look at the quarantine again", request.Row, request.Load)
	}
	load, err := c.Tx.Load(request.Load)
	if err != nil {
		return err
	}
	if err := c.Tx.SaveCorrection(&store.Correction{ActID: act.ID, Feed: load.Feed, Signature: row.Signature, Correction: request.Correction}); err != nil {
		return err
	}
	if err := c.replay(load.Feed, row.Signature); err != nil {
		return err
	}
	// The row may have a second fault, in a field that this correction leaves alone.
	still, err := c.Tx.QuarantinedRow(request.Load, request.Row)
	if err == nil && still != nil && (still.Signature == row.Signature || request.Correction.Causes(still.Quarantined)) {
		return refuse("the row would still be quarantined: %s", still.Cause)
	}
	return err
}

func (c *Commit) undo(act *store.Act) error {
	undone := act.Request.Undoes
	if correction, err := c.Tx.CorrectionOf(undone); err != nil {
		return err
	} else if correction != nil {
		correction.Withdrawn = act.ID
		if err := c.Tx.SaveCorrection(correction); err != nil {
			return err
		}
		return c.replay(correction.Feed, correction.Signature)
	}
	decisions, err := c.Tx.DecisionsOf(undone)
	if err != nil {
		return err
	}
	var made, withdrawn []store.Decision
	for _, d := range decisions {
		if d.ActID == undone {
			made = append(made, d)
		} else {
			withdrawn = append(withdrawn, d)
		}
	}
	if !slices.ContainsFunc(made, func(d store.Decision) bool { return d.Withdrawn == 0 }) || c.Config.Entity(made[0].Entity) == nil {
		return refuse("nothing that act %d decided still stands", undone)
	}
	if err := c.Tx.Withdraw(made, act.ID); err != nil {
		return err
	}
	if err := c.Tx.Withdraw(withdrawn, 0); err != nil {
		return err
	}
	return c.on(made[0].Entity).reconsider(decisions)
}
