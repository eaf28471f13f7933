package books

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/store"
)

// keptValuations is how many of a period's are cached, for readings of slightly older revisions. They share their lines.
const keptValuations = 4

func valuationKey(p model.Period) string { return "valuation " + p.From.String() + p.To.String() }

// kept returns a period's cached valuations, the newest last.
func (r *Reading) kept(period model.Period) []*valuation {
	kept, _ := r.cache.get(valuationKey(period)).([]*valuation)
	return kept
}

func (r *Reading) keep(v *valuation) {
	kept := r.kept(v.Period)
	if len(kept) > 0 && kept[len(kept)-1].state.Revision > v.state.Revision {
		return
	}
	kept = slices.DeleteFunc(slices.Clone(kept), func(other *valuation) bool { return other.footprint != v.footprint })
	r.cache.put(valuationKey(v.Period), append(kept[max(len(kept)+1-keptValuations, 0):], v), len(v.Lines))
}

// Warm brings up to the reading's revision the periods that the next report is likely to need: those last asked for or
// else, if they are large, the last months up to a day that have write-offs.
func (r *Reading) Warm(today model.Date) (err error) {
	periods := r.cache.lately()
	if periods == nil {
		periods, err = r.newestMonths(today)
	}
	if err == nil {
		_, err = r.valuations(periods...)
	}
	return err
}

// recall adds to found the valuations that the cache has, or can be carried forward from it, and returns the other periods.
func (r *Reading) recall(found map[model.Period]*valuation, periods []model.Period) (missing []model.Period, err error) {
	for _, period := range periods {
		var v *valuation
		for _, kept := range r.kept(period) {
			if kept.state.Key == r.state.Key || kept.state.Drawn == r.state.Drawn && kept.state.Revision < r.state.Revision {
				v = kept
			}
		}
		if v != nil && v.state.Key != r.state.Key {
			if v, err = r.carry(v); err != nil {
				return nil, err
			}
		}
		if v != nil {
			found[period] = v
		} else if !slices.Contains(missing, period) {
			missing = append(missing, period)
		}
	}
	return missing, nil
}

// carry returns what valuing the same lines again would, at the cost of what has changed since, if that is no more than
// the names and keys of their machines. Otherwise it returns nil.
func (r *Reading) carry(old *valuation) (*valuation, error) {
	if old.state.LastVersion < r.tx.Head.HorizonVersion { // Some of the changes are no longer kept.
		return nil, nil
	}
	machines, changed, touched := r.masters.machines, map[string]*listing{}, false
	err := r.eachChange(old.state.LastVersion, func(w *watch, was, now *store.Version) bool {
		named := old.footprint.Named.Contains(uint32(now.ID))
		if touched = w.touches(was, now)(old.footprint) || named && w.role != writeoff.Machine; named && !touched {
			changed[now.ID.Format(now.Entity)] = new(machines.list(now, false))
		}
		return !touched
	})
	if err != nil || touched {
		return nil, err
	}
	v := *old
	if v.state = r.state; len(changed) > 0 {
		v.Lines, v.Scrapped = slices.Clone(v.Lines), slices.Clone(v.Scrapped)
		for _, lines := range [][]*writeoff.Line{v.Lines, v.Scrapped} {
			for i, line := range lines {
				if line.Machine != nil && changed[line.Machine.ID] != nil {
					lines[i] = new(*line)
					lines[i].Machine = machines.party(changed[line.Machine.ID], line.Date)
					lines[i].Seal()
				}
			}
		}
	}
	if err := r.listMastersGaps(&v); err != nil {
		return nil, err
	}
	r.keep(&v)
	return &v, nil
}
