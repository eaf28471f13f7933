package applier

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// save stores what changed: versions, the crosswalk, postings and the review queue.
func (w *work) save(versions []*store.Version, doubts []doubt, firstNew model.GoldenID) error {
	if err := setScopes(w.Tx, w.entity, versions); err != nil {
		return err
	}
	if err := w.saveDoubts(versions, doubts); err != nil {
		return err
	}
	versions = slices.DeleteFunc(versions, w.unchanged)
	slices.SortFunc(versions, func(a, b *store.Version) int { return cmp.Compare(a.ID, b.ID) })
	listed := make(chan store.Postings, 1)
	go func() {
		defer close(listed)
		if !w.rebuild {
			listed <- postings(w.entity, versions, func(v *store.Version) *store.Version { return w.goldens[v.ID] })
		}
	}()
	err := w.Tx.SaveVersions(versions)
	if err == nil {
		err = w.saveRecords()
	}
	if lists := <-listed; err == nil && w.rebuild {
		err = w.relist()
	} else if err == nil {
		err = w.Tx.AddPostings(w.entity.Name, lists, firstNew)
	}
	if err != nil {
		return err
	}
	return w.touchFollowers(versions)
}

// unchanged reports whether a version says what the record's last one said. When the rules for choosing values have
// changed, the same members can mean other values to some subject, so every record gets a version.
func (w *work) unchanged(v *store.Version) bool {
	old := w.goldens[v.ID]
	return old != nil && old.Scope == v.Scope && slices.Equal(old.Members, v.Members) && (w.before == nil || w.entity.SurvivesAlike(w.before))
}

// setScopes gives versions the scope of their own attributes, or of the records that they follow.
func setScopes(tx *store.Tx, entity *config.Entity, versions []*store.Version) error {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v *store.Version) bool { return len(v.Members) == 0 })
	if entity.Follows == nil {
		for _, v := range versions {
			v.Scope = entity.OwnScope(v.Members, model.LastDate)
		}
		return nil
	}
	followers := map[string][]*store.Version{}
	var references []model.Reference
	for _, v := range versions {
		if text := entity.Text(v.Members, entity.Follows.Name, model.LastDate, nil); text != "" {
			if followers[text] = append(followers[text], v); len(followers[text]) == 1 {
				references = append(references, model.ParseReference(text))
			}
		}
	}
	crosswalk, err := tx.Crosswalk(entity.Follows.To, references)
	if err != nil {
		return err
	}
	targets := map[model.GoldenID][]model.Reference{}
	var ids []model.GoldenID
	for _, reference := range references {
		if entry, ok := crosswalk.On(reference, model.LastDate); ok {
			targets[entry.Golden], ids = append(targets[entry.Golden], reference), append(ids, entry.Golden)
		}
	}
	return tx.Goldens(ids, func(target *store.Version) {
		for _, reference := range targets[target.ID] {
			for _, v := range followers[reference.String()] {
				v.Scope = target.Scope
			}
		}
	})
}

// touchFollowers marks the records whose scope follows a key that now has another.
func (w *work) touchFollowers(versions []*store.Version) error {
	for _, follower := range w.Config.Entities {
		if follower.Follows == nil || follower.Follows.To != w.entity.Name {
			continue
		}
		scopes := make(map[model.GoldenID]model.Scope, len(versions))
		for _, v := range versions {
			scopes[v.ID] = v.Scope
		}
		var terms []string
		for _, r := range w.pool {
			scope, rewritten := scopes[r.next]
			if r.old == nil && r.now == nil || r.old != nil && r.now != nil && (!rewritten || scope == w.goldens[r.Golden].Scope) {
				continue
			}
			named := r.now
			if named == nil {
				named = r.old
			}
			terms = append(terms, index.Term(follower.Follows, named.String()))
		}
		ids, err := w.Tx.ListedUnder(follower.Name, follower.Follows.Name, terms...)
		if err != nil {
			return err
		}
		for id := range roaring.Values(ids) {
			w.on(follower.Name).rescoped = append(w.on(follower.Name).rescoped, model.GoldenID(id))
		}
	}
	return nil
}

func (w *work) saveRecords() error {
	rows := make([]*store.Record, 0, len(w.dirty))
	for _, r := range w.dirty {
		if r.unstored && !r.pooled {
			rows = append(rows, &r.Record)
		}
	}
	var scratch []byte
	for _, r := range w.pool {
		if !r.changed && r.next == r.Golden {
			continue
		}
		w.count(r)
		row := r.Record
		if row.Golden = r.next; r.now != nil {
			row.RecordKey, row.Written, row.To, row.Retired = r.prepared.Key, r.now.Key, r.now.Valid.To, r.now.Retired
		}
		if !r.dirty {
			row.Digest = store.Digest(r.now, &scratch)
		}
		rows = append(rows, &row)
	}
	return w.Tx.SaveRecords(w.entity.Name, rows)
}

func (w *work) count(r *record) {
	if r.now == nil {
		return
	}
	if r.old == nil {
		w.born++
		w.bornOf[r.now.Source]++
	} else if r.next != r.Golden && w.placed(r.Golden) && w.placed(r.next) {
		w.moved++
	}
	if r.newlyRetired() {
		if w.retired[r.now.Source]++; r.old == nil {
			w.bornRetired[r.now.Source]++
		}
	}
}

func (r *record) newlyRetired() bool {
	return r.changed && r.now != nil && r.now.Retired != 0 && (r.old == nil || r.old.Retired == 0)
}

// placed is false for a golden record that had nothing to be matched by, such as a price whose product had not come.
// That it now finds its place is no upheaval.
func (w *work) placed(id model.GoldenID) bool {
	old := w.goldens[id]
	return old == nil || slices.ContainsFunc(old.Members, func(m *model.SourceRecord) bool { return len(w.entity.Matcher.Prepare(m).Blocks) > 0 })
}

func (w *work) saveLookups() error {
	if w.rebuild {
		if err := w.Tx.ClearLookups(w.entity.Name); err != nil {
			return err
		}
	}
	var remove []store.Lookup
	add := make([]store.Lookup, 0, 4*len(w.dirty))
	lookups := func(list []store.Lookup, id model.RecordID, these, lacking []match.Block) []store.Lookup {
		for _, block := range these {
			if !slices.Contains(lacking, block) {
				list = append(list, store.Lookup{Hash: store.BlockHash(w.entity.Name, block), Record: id})
			}
		}
		return list
	}
	for _, r := range w.pool {
		if !r.changed && !w.rebuild {
			continue
		}
		var had, has []match.Block
		if r.old != nil && !w.rebuild {
			had = w.entity.Matcher.Prepare(r.old).Blocks
		}
		if r.now != nil {
			has = r.prepared.Blocks
		}
		remove, add = lookups(remove, r.ID, had, has), lookups(add, r.ID, has, had)
	}
	return w.Tx.ChangeLookups(remove, add)
}

func (w *work) saveDoubts(versions []*store.Version, doubts []doubt) error {
	stakes := map[model.GoldenID]float64{}
	for _, d := range doubts {
		stakes[d.a.next], stakes[d.b.next] = 0, 0
	}
	for _, v := range versions {
		if _, wanted := stakes[v.ID]; wanted {
			// A float serves, since this only orders a queue.
			stakes[v.ID], _ = strconv.ParseFloat(w.entity.Text(v.Members, w.entity.Spec.Stake, model.LastDate, nil), 64)
		}
	}
	rows := make([]store.Doubt, len(doubts))
	for i, d := range doubts {
		urgency := 4 * d.Probability * (1 - d.Probability)
		rows[i] = store.Doubt{
			RecordA: d.a.ID, RecordB: d.b.ID, Probability: d.Probability, Cause: d.Cause,
			Urgency: urgency, Weighted: urgency * (1 + max(math.Abs(stakes[d.a.next]), math.Abs(stakes[d.b.next]))),
		}
	}
	if w.whole {
		return w.Tx.ReplaceDoubts(w.entity.Name, nil, rows)
	}
	ids := make([]model.RecordID, 0, len(w.pool))
	for _, r := range w.pool {
		if !r.unstored {
			ids = append(ids, r.ID)
		}
	}
	return w.Tx.ReplaceDoubts(w.entity.Name, ids, rows)
}
