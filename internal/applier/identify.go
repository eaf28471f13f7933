package applier

import (
	"cmp"
	"slices"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A doubt is a match.Doubt with its records.
type doubt struct {
	match.Doubt
	a, b *record
}

// cluster matches the pool, without the database. Clusters and their members are in the order of their keys.
func (w *work) cluster(oversized map[match.Block]bool, stored map[model.RecordID][]store.Decision) (clusters [][]*record, doubts []doubt, err error) {
	if len(w.pool) == 0 {
		return nil, nil, nil
	}
	present := slices.DeleteFunc(slices.Clone(w.pool), func(r *record) bool { return r.now == nil })
	prepared := make([]*match.Record, len(present))
	for i, r := range present {
		r.position, prepared[i] = i, r.prepared
	}
	var decisions []match.Decision
	var acts []model.ActID
	for _, r := range present {
		for _, d := range stored[r.ID] {
			if other := w.byID[d.OtherID]; r.ID < d.OtherID && other != nil && other.pooled && other.now != nil {
				decisions, acts = append(decisions, match.Decision{A: r.position, B: other.position, Same: d.Kind == store.Same}), append(acts, d.ActID)
			}
		}
	}
	result := w.entity.Matcher.Cluster(prepared, oversized, decisions)
	members, of := make([]*record, 0, len(present)), make([]int, len(present))
	for i, cluster := range result.Clusters {
		for _, position := range cluster {
			members, of[position] = append(members, present[position]), i
		}
		clusters = append(clusters, members[len(members)-len(cluster):])
	}
	for i, d := range decisions {
		if w.strict && d.Same != (of[d.A] == of[d.B]) {
			return nil, nil, contradiction(decisions, acts, i, of)
		}
	}
	for _, d := range result.Doubts {
		doubts = append(doubts, doubt{d, present[d.A], present[d.B]})
	}
	return clusters, doubts, nil
}

// contradiction names an act that stands against the decision which failed. "Not the same" always wins, so the one
// that failed is a link.
func contradiction(decisions []match.Decision, acts []model.ActID, failed int, of []int) error {
	a, b := of[decisions[failed].A], of[decisions[failed].B]
	for i, d := range decisions {
		if !d.Same && (of[d.A] == a && of[d.B] == b || of[d.A] == b && of[d.B] == a) {
			return refuse("it contradicts act %d; undo that first", min(acts[i], acts[failed]))
		}
	}
	return refuse("it contradicts an earlier act on the same records; undo that first")
}

// identify gives each cluster its ID, and returns a version for every ID in the pool, changed or not.
//
// An ID follows its anchor. Of the IDs whose anchors a cluster holds, the oldest that is in use wins and the others
// lead to it; failing those the oldest that was merged away comes back; failing those the cluster is new.
func (w *work) identify(clusters [][]*record) ([]*store.Version, error) {
	anchored := w.anchors()
	var unnamed []model.RecordID
	heirs := make([]*store.Version, len(clusters))
	for i, cluster := range clusters {
		if heirs[i] = oldest(cluster, anchored); heirs[i] == nil {
			for _, r := range cluster {
				if !r.unstored {
					unnamed = append(unnamed, r.ID)
				}
			}
		}
	}
	dormant := map[model.RecordID]*store.Version{}
	err := w.Tx.Dormant(unnamed, func(v *store.Version) {
		if other := dormant[v.Anchor]; other == nil || v.ID < other.ID {
			dormant[v.Anchor] = v
		}
	})
	if err != nil {
		return nil, err
	}
	versions := make([]*store.Version, 0, len(clusters))
	for i, cluster := range clusters {
		if heirs[i] == nil {
			heirs[i] = oldest(cluster, dormant)
		}
		versions = append(versions, w.nextVersion(heirs[i], cluster))
	}
	for _, r := range w.pool {
		if old := w.goldens[r.Golden]; old != nil && old.Members[0].ID == r.ID && w.byID[old.Anchor].next != old.ID {
			ended := &store.Version{Golden: model.Golden{ID: old.ID, Scope: old.Scope}, Previous: old.Number, Entity: old.Entity, Anchor: old.Anchor, Kind: store.Removed}
			if into := w.byID[old.Anchor].next; into != 0 {
				ended.Kind, ended.Related = store.Merged, []model.GoldenID{into}
			}
			versions = append(versions, ended)
		}
	}
	return versions, nil
}

// anchors returns the pool's golden records by their anchors.
func (w *work) anchors() map[model.RecordID]*store.Version {
	anchored := make(map[model.RecordID]*store.Version, len(w.goldens))
	for _, r := range w.pool {
		if golden := w.goldens[r.Golden]; golden != nil && golden.Anchor == r.ID {
			anchored[r.ID] = golden
		}
	}
	return anchored
}

// bequeath passes the IDs and the pins that followed a record which is gone to the oldest of its fellow members.
func (w *work) bequeath(decisions map[model.RecordID][]store.Decision) error {
	for _, r := range w.pool {
		golden := w.goldens[r.Golden]
		if golden == nil || r.now != nil {
			continue
		}
		var heir *record
		for _, member := range golden.Members {
			if other := w.byID[member.ID]; other.now != nil && (heir == nil || other.ID < heir.ID) {
				heir = other
			}
		}
		if heir == nil {
			continue
		}
		if golden.Anchor == r.ID {
			golden.Anchor = heir.ID
		}
		if err := w.Tx.Reanchor(w.entity.Name, r.ID, heir.ID); err != nil {
			return err
		}
		notPin := func(d store.Decision) bool { return d.Kind != store.Pinned }
		if pins := slices.DeleteFunc(slices.Clone(decisions[r.ID]), notPin); len(pins) > 0 {
			decisions[heir.ID] = append(decisions[heir.ID], pins...)
			slices.SortStableFunc(decisions[heir.ID], func(a, b store.Decision) int { return cmp.Compare(a.ActID, b.ActID) })
			unpinned := *heir.now
			unpinned.Pins = nil
			heir.now = overlay(w.entity, heir.ID, heir.prepared.Key, &unpinned, slices.DeleteFunc(slices.Clone(decisions[heir.ID]), notPin))
			heir.changed, heir.Digest = true, store.Digest(heir.now, new([]byte))
		}
	}
	return nil
}

func oldest(cluster []*record, anchored map[model.RecordID]*store.Version) (found *store.Version) {
	for _, r := range cluster {
		if v := anchored[r.ID]; v != nil && (found == nil || v.ID < found.ID) {
			found = v
		}
	}
	return found
}

// nextVersion returns a cluster's version under the ID that it inherits, or under a new one if old is nil.
func (w *work) nextVersion(old *store.Version, cluster []*record) *store.Version {
	v := &store.Version{Entity: w.entity.Name, Kind: store.Created}
	if old != nil {
		v.ID, v.Previous, v.Anchor = old.ID, old.Number, old.Anchor
	} else {
		w.Tx.Head.LastGolden++
		v.ID, v.Anchor = w.Tx.Head.LastGolden, slices.MinFunc(cluster, func(a, b *record) int { return cmp.Compare(a.ID, b.ID) }).ID
	}
	v.Members = make([]*model.SourceRecord, len(cluster))
	for i, r := range cluster {
		if v.Members[i], r.next = r.now, v.ID; r.Golden != 0 && r.Golden != v.ID && !slices.Contains(v.Related, r.Golden) {
			v.Related = append(v.Related, r.Golden)
		}
	}
	switch inUse := old != nil && len(old.Members) > 0; {
	case inUse && v.Retired() && !old.Retired():
		v.Kind = store.Retired
	case inUse:
		v.Kind = store.Updated
	case v.Related != nil:
		v.Kind = store.Split
	}
	return v
}
