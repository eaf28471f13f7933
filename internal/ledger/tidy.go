package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A compacted part grows to mergedLines, and is made from at most mergedParts at a time.
const (
	mergedLines = 1 << 19
	mergedParts = 2048
)

// An Upkeep checks, compacts and sweeps. It changes no line that stands, works beside loads and readers, and holds the
// applier's lock only to note what it has done. Stopped anywhere, it leaves at most a file for a later sweep.
type Upkeep struct {
	Ledger *Ledger
	Store  *store.Store
	Done   Tidied
}

// Tidied counts what an upkeep has done.
type Tidied struct {
	// Checked parts were compared with the others, and Compacted ones were merged Into fewer.
	Checked, Compacted, Into int
	// Removed counts the files that no manifest named, and Waiting those that a reader could still need.
	Removed, Waiting int
}

func (u *Upkeep) read(ctx context.Context, run func(*store.Tx, *config.Config) error) error {
	tx, err := u.Store.Read(ctx)
	if err != nil {
		return err
	}
	defer tx.Close()
	stored, err := tx.InForce()
	if err != nil {
		return err
	}
	return run(tx, stored.Config)
}

// amend makes a change unless one of the parts has left the manifest, as when its file is read again.
func (u *Upkeep) amend(ctx context.Context, parts []*store.ListedPart, change func(*store.Tx) error) error {
	tx, err := u.Store.Write(ctx)
	if err != nil {
		return err
	}
	defer tx.Close()
	if named, err := tx.Names(parts); !named || err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return err
	}
	return tx.Amend()
}

// Tidy checks every feed's parts, and compacts each day and class that has at least so many small ones.
func (u *Upkeep) Tidy(ctx context.Context, crowd int) error {
	var feeds []string
	err := u.read(ctx, func(_ *store.Tx, cfg *config.Config) error {
		feeds, _ = split(cfg.FeedNames(), func(name string) bool { return cfg.Feeds[name].Type != nil })
		return nil
	})
	if err == nil {
		err = u.Measure(ctx, feeds...)
	}
	for _, name := range feeds {
		if err == nil {
			err = u.check(ctx, name)
		}
		if err == nil {
			err = u.compact(ctx, name, crowd)
		}
	}
	return err
}

// Measure finds the bounds of those of some feeds' parts that were written without them.
func (u *Upkeep) Measure(ctx context.Context, feeds ...string) error {
	for _, name := range feeds {
		var parts []*store.ListedPart
		err := u.read(ctx, func(tx *store.Tx, _ *config.Config) (err error) {
			parts, err = tx.UnboundedParts(name)
			return err
		})
		if err != nil {
			return err
		}
		for _, p := range parts {
			// Six digits of length put IDs in the order of their bounds.
			err := u.Ledger.row(ctx, fmt.Sprintf("SELECT substr(min(id), 7), substr(max(id), 7) FROM (SELECT lpad(CAST(%s AS VARCHAR), 6, '0') || id AS id "+
				"FROM (SELECT trim(LEADING '0' FROM line_id) AS id FROM %s) x) x", byteLength("id"), u.Ledger.Files(p.Path)), &p.Least, &p.Greatest)
			if err != nil {
				return err
			}
			p.Least, p.Greatest = store.Bound(p.Least), store.Bound(p.Greatest)
			if err := u.amend(ctx, nil, func(tx *store.Tx) error { return tx.SaveBounds(p) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// check compares the parts that were left unchecked: each large load by itself, and small ones many at a time.
func (u *Upkeep) check(ctx context.Context, name string) error {
	var unchecked []*store.ListedPart
	err := u.read(ctx, func(tx *store.Tx, _ *config.Config) (err error) {
		unchecked, err = tx.UncheckedParts(name)
		return err
	})
	for err == nil && len(unchecked) > 0 {
		n, lines := 1, unchecked[0].Total
		for ; n < len(unchecked); n++ {
			if lines += unchecked[n].Total; unchecked[n].LoadID != unchecked[n-1].LoadID && (n >= mergedParts || lines > mergedLines) {
				break
			}
		}
		err, unchecked = u.checkParts(ctx, unchecked[:n]), unchecked[n:]
	}
	return err
}

func (u *Upkeep) checkParts(ctx context.Context, parts []*store.ListedPart) error {
	var check *Check
	err := u.read(ctx, func(tx *store.Tx, cfg *config.Config) error {
		named, err := tx.Names(parts)
		if named && err == nil {
			check, err = u.Ledger.PlanCheck(tx, cfg, cfg.Feeds[parts[0].Feed], parts, math.MaxInt32-1)
		}
		return err
	})
	if check == nil {
		return err
	}
	if err := check.Run(ctx, true); err != nil {
		return err
	}
	loads := make([]model.LoadID, len(parts))
	for i, p := range parts {
		loads[i] = p.LoadID
	}
	return u.amend(ctx, parts, func(tx *store.Tx) error {
		u.Done.Checked += len(parts)
		return cmp.Or(tx.AddClashes(check.Clashes), tx.MarkChecked(parts), tx.CountRepeats(loads, check.Repeats))
	})
}

func (u *Upkeep) compact(ctx context.Context, name string, crowd int) error {
	var days []model.Date
	err := u.read(ctx, func(tx *store.Tx, cfg *config.Config) (err error) {
		// A line in a compacted part has no file's name to be replaced by.
		if f := cfg.Feeds[name]; f != nil && !f.ReplacesByName() {
			days, err = tx.CrowdedDays(name, crowd)
		}
		return err
	})
	for _, day := range days {
		for _, writeOff := range []bool{false, true} {
			for more := true; more && err == nil; {
				more, err = u.merge(ctx, store.Part{Feed: name, Day: day, WriteOff: writeOff}, crowd)
			}
		}
	}
	return err
}

// merge makes one compacted part of a feed, day and class, and reports whether small parts are left.
func (u *Upkeep) merge(ctx context.Context, class store.Part, crowd int) (more bool, err error) {
	var manifest *stack
	var from []*store.ListedPart
	err = u.read(ctx, func(tx *store.Tx, cfg *config.Config) error {
		f := cfg.Feeds[class.Feed]
		if f == nil || f.ReplacesByName() {
			return nil
		}
		parts, err := tx.PartsOn(f.Name, around(class.Day, 0))
		parts, _ = split(parts, func(p *store.ListedPart) bool { return p.WriteOff == class.WriteOff && p.Checked && !replacing(f, p) })
		from, more = mergeable(parts, crowd)
		manifest = u.Ledger.newStack(tx, f)
		return cmp.Or(err, manifest.noteDead(from, false))
	})
	if err != nil || from == nil {
		return false, err
	}
	into := spanOf(from)
	into.Path, into.LoadID, into.Mark = path.Dir(into.Path)+"/0-"+rand.Text()[:12]+".parquet", 0, 0
	for _, p := range from {
		into.Mark += p.Mark
	}
	s, err := u.Ledger.LocalSession(ctx)
	if err != nil {
		return false, err
	}
	defer s.Close()
	if into.Total, err = s.Save("SELECT * FROM "+manifest.scan(from)+" x ORDER BY line_load, line_row", into.Path); err != nil {
		return false, err
	}
	return more, u.amend(ctx, from, func(tx *store.Tx) error {
		voids, err := tx.Voids(class.Feed)
		if err != nil || slices.ContainsFunc(from, func(p *store.ListedPart) bool { return len(voids[p.Path]) != len(manifest.dead[p.Path]) }) {
			return err
		}
		u.Done.Compacted, u.Done.Into = u.Done.Compacted+len(from), u.Done.Into+1
		return tx.Merge(from, into)
	})
}

// mergeable picks small parts, and the compacted ones that are not much larger than they are together. So a line is
// rewritten only a few times, and a day ends in a few parts.
func mergeable(parts []*store.ListedPart, crowd int) (from []*store.ListedPart, more bool) {
	small, _ := split(parts, func(p *store.ListedPart) bool { return p.LoadID != 0 && p.Total < store.SmallPart })
	if len(small) < crowd {
		return nil, false
	}
	slices.SortFunc(small, func(a, b *store.ListedPart) int { return cmp.Compare(a.LoadID, b.LoadID) })
	from = runsOf(small[:min(len(small), mergedParts)], mergedLines)[0]
	more = len(from) < len(small)
	compacted, _ := split(parts, func(p *store.ListedPart) bool { return p.LoadID == 0 })
	slices.SortFunc(compacted, func(a, b *store.ListedPart) int { return cmp.Compare(a.Total, b.Total) })
	for _, p := range compacted {
		if lines := totalOf(from); p.Total <= 2*lines && lines+p.Total <= mergedLines {
			from = append(from, p)
		}
	}
	return from, more
}
