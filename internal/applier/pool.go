package applier

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Past this many changed records, and a tenth of the hub's, reading the whole entity beats following links.
const manyChanged = 2000

// fillPool gathers every record whose cluster the commit can affect, and returns the blocks among theirs that are too
// large to link anything.
func (w *work) fillPool() (map[match.Block]bool, error) {
	var changed []*record
	for _, r := range w.dirty {
		if r.changed {
			changed = append(changed, r)
		}
	}
	if w.rebuild || len(changed) > manyChanged && len(changed) > int(w.Tx.Head.LastRecord)/10 {
		return nil, w.poolAll(changed)
	}
	seeds := slices.Clone(changed)
	ids := slices.Clone(w.rescoped)
	if err := w.Tx.Records(w.touched, func(row store.Record) { ids = append(ids, row.Golden) }); err != nil {
		return nil, err
	}
	for _, r := range changed {
		ids = append(ids, r.Golden)
	}
	if err := w.readGoldens(ids); err != nil {
		return nil, err
	}
	for _, id := range w.touched {
		if r := w.byID[id]; r != nil {
			seeds = append(seeds, r)
		}
	}
	for _, id := range w.rescoped {
		if golden := w.goldens[id]; golden != nil {
			seeds = append(seeds, w.byID[golden.Members[0].ID])
		}
	}
	s := &search{work: w, blocks: map[match.Block]*block{}}
	return s.run(changed, seeds)
}

func (w *work) poolAll(changed []*record) error {
	if err := w.Tx.List(w.entity.Name, w.takeGolden); err != nil {
		return err
	}
	w.pool = make([]*record, 0, len(w.byID))
	var added []*record
	for _, r := range changed {
		added = w.enter(added[:0], r)
	}
	for _, golden := range w.goldens {
		added = w.enter(added[:0], w.byID[golden.Members[0].ID])
	}
	w.whole = true
	return w.prepare(w.pool)
}

func (w *work) takeGolden(golden *store.Version) {
	if len(golden.Members) == 0 {
		return
	}
	w.goldens[golden.ID] = golden
	for _, member := range golden.Members {
		r := w.byID[member.ID]
		if r == nil {
			r = &record{Record: store.Record{ID: member.ID, Golden: golden.ID}}
			w.byID[member.ID] = r
		}
		if r.old = member; !r.changed {
			r.now = member
		}
	}
}

func (w *work) readGoldens(ids []model.GoldenID) error {
	return w.Tx.Goldens(slices.DeleteFunc(ids, func(id model.GoldenID) bool { return id == 0 || w.goldens[id] != nil }), w.takeGolden)
}

// enter puts a record in the pool with the rest of its golden record, and appends to added those that were not in it.
func (w *work) enter(added []*record, r *record) []*record {
	if r.pooled {
		return added
	}
	r.pooled, w.pool, added = true, append(w.pool, r), append(added, r)
	if golden := w.goldens[r.Golden]; golden != nil && golden.Members[0].ID != r.ID {
		return w.enter(added, w.byID[golden.Members[0].ID])
	} else if golden != nil {
		for _, member := range golden.Members[1:] {
			added = w.enter(added, w.byID[member.ID])
		}
	}
	return added
}

func (w *work) prepare(records []*record) error {
	return inParallel(records, func(records []*record) error {
		for _, r := range records {
			if r.prepared == nil && r.now != nil {
				r.prepared = w.entity.Matcher.Prepare(r.now)
			}
		}
		return nil
	})
}

// A search follows links out from the changed records until none leads to a record outside the pool.
type search struct {
	*work
	blocks map[match.Block]*block
}

// A block is what the search knows of the records that share a hash.
type block struct {
	// was counts the stored members. Staying are those of them that have not changed, and arriving counts the changed
	// records that are members now.
	was, arriving int
	staying       []member
	read          bool
}

type member struct {
	id     model.RecordID
	golden model.GoldenID
}

func (b *block) size() int { return len(b.staying) + b.arriving }

func (s *search) block(hash match.Block) *block {
	if s.blocks[hash] == nil {
		s.blocks[hash] = &block{}
	}
	return s.blocks[hash]
}

func (s *search) run(changed, seeds []*record) (map[match.Block]bool, error) {
	// A changed record's old values stand in the search too, since it may have held others together or apart.
	var probes []*match.Record
	for _, r := range changed {
		if r.old != nil {
			probes = append(probes, s.entity.Matcher.Prepare(r.old))
		}
		if r.now != nil {
			for _, hash := range r.prepared.Blocks {
				s.block(hash).arriving++
			}
		}
	}
	for len(seeds) > 0 {
		var added []*record
		for _, r := range seeds {
			added = s.enter(added, r)
		}
		if err := s.prepare(added); err != nil {
			return nil, err
		}
		for _, r := range added {
			if r.now != nil {
				probes = append(probes, r.prepared)
			}
		}
		partners, err := s.partners(added)
		if err != nil {
			return nil, err
		}
		if seeds, err = s.linked(probes); err != nil {
			return nil, err
		}
		seeds, probes = append(seeds, partners...), nil
	}
	oversized := map[match.Block]bool{}
	for hash, b := range s.blocks {
		if b.size() > s.entity.Matcher.BlockLimit() {
			oversized[hash] = true
		}
	}
	return oversized, nil
}

// partners returns the records outside the pool on which stewards have decided together with the given ones.
func (s *search) partners(records []*record) (found []*record, err error) {
	decisions, err := s.decisionsOn(records)
	if err != nil {
		return nil, err
	}
	var ids []model.RecordID
	for _, r := range records {
		for _, d := range decisions[r.ID] {
			if other := s.byID[d.OtherID]; d.OtherID != 0 && (other == nil || !other.pooled) {
				ids = append(ids, d.OtherID)
			}
		}
	}
	var goldens []model.GoldenID
	if err := s.Tx.Records(ids, func(row store.Record) { goldens = append(goldens, row.Golden) }); err != nil {
		return nil, err
	}
	if err := s.readGoldens(goldens); err != nil {
		return nil, err
	}
	for _, id := range ids {
		if r := s.byID[id]; r != nil && r.now != nil {
			found = append(found, r)
		}
	}
	return found, nil
}

// linked returns the records outside the pool that the probes link to, and all those of a block that has just passed
// the limit in either direction.
func (s *search) linked(probes []*match.Record) (found []*record, err error) {
	fresh, err := s.readBlocks(probes)
	if err != nil {
		return nil, err
	}
	limit := s.entity.Matcher.BlockLimit()
	var goldens []model.GoldenID
	for _, b := range fresh {
		if b.was > limit && b.size() > limit {
			continue
		}
		for _, m := range b.staying {
			goldens = append(goldens, m.golden)
		}
	}
	if err := s.readGoldens(goldens); err != nil {
		return nil, err
	}
	for _, b := range fresh {
		if (b.was > limit) != (b.size() > limit) {
			for _, m := range b.staying {
				found = append(found, s.byID[m.id])
			}
		}
	}
	for _, probe := range probes {
		for _, hash := range probe.Blocks {
			b := s.blocks[hash]
			if b.size() > limit {
				continue
			}
			for _, m := range b.staying {
				r := s.byID[m.id]
				if !r.pooled && r.prepared == nil {
					r.prepared = s.entity.Matcher.Prepare(r.now)
				}
				if !r.pooled && s.entity.Matcher.Linked(probe, r.prepared) {
					found = append(found, r)
				}
			}
		}
	}
	return found, nil
}

// readBlocks reads the stored members of the probes' blocks, and returns the blocks that had not been read before.
func (s *search) readBlocks(probes []*match.Record) (fresh []*block, err error) {
	var hashes []store.Hash
	byHash := map[store.Hash]*block{}
	for _, probe := range probes {
		for _, hash := range probe.Blocks {
			if b := s.block(hash); !b.read {
				stored := store.BlockHash(s.entity.Name, hash)
				b.read, byHash[stored], hashes, fresh = true, b, append(hashes, stored), append(fresh, b)
			}
		}
	}
	return fresh, s.Tx.Look(hashes, func(found store.Lookup, golden model.GoldenID) {
		b := byHash[found.Hash]
		b.was++
		if r := s.byID[found.Record]; r == nil || !r.changed {
			b.staying = append(b.staying, member{found.Record, golden})
		}
	})
}
