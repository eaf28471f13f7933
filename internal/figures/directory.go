package figures

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A reading is one thing that a golden record, named by one of its keys, says on a day.
type reading struct {
	// name tells it from the entity's other readings.
	name string
	// number is the attribute whose scale it has, if it is numeric.
	number *model.Attribute
	read   func(entity *config.Entity, v *store.Version, key model.Reference, day model.Date) string
}

func (of reading) none() string {
	if of.number == nil {
		return "''"
	}
	return (&field{Attribute: *of.number}).none()
}

var (
	goldenID = reading{name: "id", read: func(e *config.Entity, v *store.Version, _ model.Reference, _ model.Date) string {
		return v.ID.Format(e.Name)
	}}
	bottler = reading{name: "its bottler", read: func(e *config.Entity, v *store.Version, key model.Reference, day model.Date) string {
		return books.ScopeOn(e, v, key, day).Bottler
	}}
	branch = reading{name: "its branch", read: func(e *config.Entity, v *store.Version, key model.Reference, day model.Date) string {
		return books.ScopeOn(e, v, key, day).Branch
	}}
)

// value reads an attribute from the sources that the subject sees.
func (r *Reader) value(entity *config.Entity, a *model.Attribute) reading {
	i := entity.Position(a.Name)
	of := reading{name: a.Name, read: func(e *config.Entity, v *store.Version, _ model.Reference, day model.Date) string {
		return e.Survival.On(v.Members, i, day, r.Sees(e, v.Scope)).Text
	}}
	if a.Numeric() {
		of.number = a
	}
	return of
}

func (r *Reader) caseSize(a *model.Attribute) reading {
	return reading{"its case size", a, func(e *config.Entity, v *store.Version, _ model.Reference, day model.Date) string {
		return books.CaseSizeOn(e, v, day, r.Sees(e, v.Scope))
	}}
}

// followed reads the canonical reference that a record's scope follows: from all sources, then as the subject sees it.
func (r *Reader) followed(entity *config.Entity) []reading {
	seen := r.value(entity, entity.Follows)
	return []reading{
		{name: "its owner", read: func(e *config.Entity, v *store.Version, _ model.Reference, day model.Date) string {
			return model.ParseReference(e.Text(v.Members, e.Follows.Name, day, nil)).Canonical().String()
		}},
		{name: "its visible owner", read: func(e *config.Entity, v *store.Version, key model.Reference, day model.Date) string {
			return model.ParseReference(seen.read(e, v, key, day)).Canonical().String()
		}},
	}
}

// typed returns the rest of a select list: the readings of the directory d, as their types.
func typed(readings []reading) string {
	var list strings.Builder
	for i, of := range readings {
		if of.number == nil {
			fmt.Fprintf(&list, ", d.v%d", i)
		} else {
			fmt.Fprintf(&list, ", CAST(nullif(d.v%d, '') AS DECIMAL(18, %d)) AS v%[1]d", i, of.number.Places())
		}
	}
	return list.String()
}

// fewKeys is the most keys whose records are read for one query. For more, all are read, and kept for the next.
const fewKeys = 2000

// spell returns a table of readings by the keys that some lines have in a reference, as they are written, so that no
// line's key need be made canonical. Gaps says whether any of the keys names nothing on some day.
func (p *plan) spell(a *model.Attribute, lines string, readings []reading) (table string, gaps bool, err error) {
	source := p.feed.SourceOf(a.Name)
	written, err := p.session.Keep(fmt.Sprintf("SELECT written, %s || %s AS reference FROM (SELECT DISTINCT x.%s AS written FROM %s) x",
		ledger.Literal(source+":"), ledger.Canonical("written"), ledger.Column(a.Name), lines))
	if err != nil {
		return "", false, err
	}
	var keys []model.Reference
	err = p.session.Each(fmt.Sprintf("SELECT written FROM %s LIMIT %d", written, fewKeys+1), func(rows *sql.Rows) error {
		keys = append(keys, model.Reference{Source: source})
		return rows.Scan(&keys[len(keys)-1].Key)
	})
	if err != nil {
		return "", false, err
	}
	directory, err := p.directory(p.Config.Entity(a.To), source, readings, len(keys) > fewKeys, keys)
	if err != nil {
		return "", false, err
	}
	table, err = p.session.Keep(fmt.Sprintf("SELECT w.written, d.first_day, d.last_day%s FROM %s w JOIN %s d ON d.reference = w.reference", typed(readings), written, directory))
	if err != nil {
		return "", false, err
	}
	// A key's spans never overlap, so they leave no day out if they add up to all days.
	err = p.session.Row(fmt.Sprintf("SELECT (SELECT count(*) FROM %s) * (date_diff('day', %s, %s) + 1) <> "+
		"(SELECT coalesce(sum(date_diff('day', first_day, last_day) + 1), 0) FROM %s)", written, ledger.Day(model.FirstDate), ledger.Day(model.LastDate), table), &gaps)
	return table, gaps, err
}

// directory returns a relation of an entity's keys: some or, if all is set, every one of a source or of all sources. A
// row has a canonical reference, a span of days, and the readings on those days.
func (p *plan) directory(entity *config.Entity, source string, readings []reading, all bool, keys []model.Reference) (string, error) {
	about := []any{p.Tx.Head.Configuration, p.Tx.Head.LastVersion, p.Claims == nil, p.Claims, entity.Name, source}
	for _, of := range readings {
		about = append(about, of.name)
	}
	name := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", about)))
	if all {
		if kept, found := p.Ledger.Derived(name); found {
			return kept, nil
		}
	}
	crosswalk := store.Crosswalk{}
	var err error
	if all {
		err = p.Tx.RecordsOf(entity.Name, source, func(r store.Record) {
			if key := (model.Reference{Source: r.Source, Key: r.Key}); r.Golden != 0 {
				crosswalk[key] = append(crosswalk[key], r.Entry())
			}
		})
	} else {
		crosswalk, err = p.Tx.Crosswalk(entity.Name, keys)
	}
	if err != nil {
		return "", err
	}
	columns := "reference VARCHAR, first_day DATE, last_day DATE, " + strings.Join(numbered("v", len(readings)), " VARCHAR, ") + " VARCHAR"
	var failed error
	table, err := p.session.Table(columns, func(yield func([]any) bool) { failed = p.spans(entity, crosswalk, readings, yield) })
	if err = cmp.Or(failed, err); err != nil || !all || len(crosswalk) <= fewKeys {
		return table, err
	}
	return table, p.session.Derive(table, name)
}

// spans yields the rows of a directory.
func (p *plan) spans(entity *config.Entity, crosswalk store.Crosswalk, readings []reading, yield func([]any) bool) error {
	keysOf := map[model.GoldenID][]model.Reference{}
	for key, entries := range crosswalk {
		for _, entry := range entries {
			if !slices.Contains(keysOf[entry.Golden], key) {
				keysOf[entry.Golden] = append(keysOf[entry.Golden], key)
			}
		}
	}
	row, wanted := make([]any, 3+len(readings)), true
	var starts []model.Date
	each := func(v *store.Version) {
		for _, key := range keysOf[v.ID] {
			starts = appendChanges(starts[:0], v, crosswalk[key])
			for i, day := range starts {
				entry, _ := model.EntryOn(crosswalk[key], min(day, model.LastDate-1))
				if entry.Golden != v.ID || !wanted {
					continue
				}
				row[0], row[1], row[2] = key.String(), day.In(time.UTC), model.LastDate.In(time.UTC)
				if i+1 < len(starts) {
					row[2] = starts[i+1].AddDays(-1).In(time.UTC)
				}
				for j, of := range readings {
					row[3+j] = of.read(entity, v, key, day)
				}
				wanted = yield(row)
			}
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(keysOf)), 1<<13) {
		var err error
		if len(readings) == 1 && readings[0].name == goldenID.name {
			for _, id := range ids {
				each(&store.Version{Golden: model.Golden{ID: id}})
			}
		} else {
			err = p.Tx.Goldens(ids, each)
		}
		if err := cmp.Or(err, p.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// appendChanges appends, in order, every day from which a key could name another record, or the record say another thing.
func appendChanges(days []model.Date, v *store.Version, entries []model.CrosswalkEntry) []model.Date {
	add := func(p model.Period) {
		if days = append(days, max(p.From, model.FirstDate)); p.To != 0 && p.To < model.LastDate {
			days = append(days, p.To.AddDays(1))
		}
	}
	add(model.Period{})
	for _, entry := range entries {
		add(entry.Valid)
	}
	for _, member := range v.Members {
		add(member.Valid)
		add(model.Period{From: member.Retired})
		for _, value := range member.Values {
			add(model.Period{From: value.From})
		}
		for _, pin := range member.Pins {
			add(pin.During)
		}
	}
	slices.Sort(days)
	return slices.Compact(days)
}
