package figures

import (
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// A field is something that a line has, or that its golden records have on its date.
type field struct {
	model.Attribute
	// sql returns its value for a line of the relation x.
	sql func(*plan) string
	// calendar marks a DATE, and month one that stands for its month. Other dates are texts.
	calendar, month bool
	// names is the entity whose golden ID it is, and holding where its texts could be tokenised.
	names   *config.Entity
	holding func(source string) config.Holding
	// by is the line's reference that alone gives that ID, if one does.
	by *model.Attribute
	// hidden says that the subject sees it nowhere, and usual that a list has it unless others are asked for.
	hidden, usual bool
}

// none returns the field's missing value.
func (f *field) none() string {
	switch {
	case f.calendar:
		return "CAST(NULL AS DATE)"
	case f.Numeric():
		return fmt.Sprintf("CAST(NULL AS DECIMAL(18, %d))", f.Places())
	}
	return "''"
}

func columnsOf(fields []*field) model.Attributes {
	columns := make(model.Attributes, len(fields))
	for i, f := range fields {
		columns[i] = &f.Attribute
	}
	return columns
}

func text(name string, sql func(*plan) string) *field {
	return &field{Attribute: model.Attribute{Name: name, Type: model.TypeText}, sql: sql, usual: true}
}

func constant(sql string) func(*plan) string { return func(*plan) string { return sql } }

func whole(name, sql string) *field {
	return &field{Attribute: model.Attribute{Name: name, Type: model.TypeNumber, Scale: new(int32)}, sql: constant(sql), usual: true}
}

var (
	dayField   = &field{Attribute: model.Attribute{Name: "day", Type: model.TypeDate}, sql: constant("x.line_date"), calendar: true, usual: true}
	weekField  = &field{Attribute: model.Attribute{Name: "week", Type: model.TypeDate}, sql: constant("CAST(date_trunc('week', x.line_date) AS DATE)"), calendar: true}
	monthField = &field{
		Attribute: model.Attribute{Name: "month", Type: model.TypeText}, sql: constant("CAST(date_trunc('month', x.line_date) AS DATE)"), calendar: true, month: true,
	}
	sourceField = text("source", func(p *plan) string { return ledger.Literal(p.feed.Source) })
	feedField   = text("feed", func(p *plan) string { return ledger.Literal(p.feed.Name) })
	kindField   = text("kind", constant("x.kind"))
	loadField   = whole("load", "x.line_load")
	rowField    = whole("row", "x.line_row")
)

// placing returns the references by which a line belongs to a bottler and a branch: one to an entity that has a scope,
// such as a route, and one to an entity whose scope follows that, such as a machine. Either may be nil.
func (r *Reader) placing() (own, follower *model.Attribute) {
	pick := func(name string, fits func(*config.Entity) bool) (found *model.Attribute) {
		for _, a := range r.Type.Attributes {
			if e := r.Config.Entity(a.To); e != nil && e.Scoped() && fits(e) && (found == nil || a.Name == name) {
				found = a
			}
		}
		return found
	}
	follower = pick(writeoff.Machine, func(e *config.Entity) bool { return e.Follows != nil })
	return pick(writeoff.Route, func(e *config.Entity) bool {
		return follower == nil || e.Name == r.Config.Entity(follower.To).Follows.To
	}), follower
}

// all returns every field. An attribute of the movement type takes the place of any other field of its name.
func (r *Reader) all() []*field {
	id := text(ledger.LineID, constant("x.line_id"))
	id.holding = func(source string) config.Holding { return config.KeysOf(r.Type.Name, source) }
	var declared, derived []*field
	own, follower := r.placing()
	for _, a := range r.Type.Attributes {
		entity, read := r.Config.Entity(a.To), func(p *plan, of reading) string { return p.named(a, of) }
		if entity == nil {
			declared = append(declared, r.attribute(a.Name, a))
			continue
		}
		if a == own {
			read = (*plan).ofOwner
		}
		fields := r.golden(a.Name, entity, r.hides(a), read)
		if a != own {
			fields[0].by = a
		}
		declared, derived = append(declared, fields[0]), slices.Concat(derived, []*field{r.attribute(a.Name+"_key", a)}, fields[1:])
	}
	if follower != nil && own == nil {
		follows := r.Config.Entity(follower.To).Follows
		derived = append(derived, r.golden(follows.Name, r.Config.Entity(follows.To), r.hides(follower), (*plan).ofOwner)...)
	}
	general := []*field{
		dayField, weekField, monthField, sourceField, feedField, loadField, rowField, id, kindField,
		text("bottler", func(p *plan) string { return p.scope(bottler) }), text("branch", func(p *plan) string { return p.scope(branch) }),
	}
	taken := func(f *field) bool { return r.Type.Attributes.Named(f.Name) != nil }
	return slices.Concat(slices.DeleteFunc(general, taken), declared, slices.DeleteFunc(append(r.units(), derived...), taken))
}

// attribute returns a field that is a line's own value. A reference is the key as the source wrote it.
func (r *Reader) attribute(name string, a *model.Attribute) *field {
	f := &field{Attribute: model.Attribute{Name: name, Type: a.Type, Scale: a.Scale}, hidden: r.hides(a), usual: true}
	f.holding = func(string) config.Holding { return config.ValuesOf(r.Type.Name, a.Name) }
	if a.To != "" {
		f.Type, f.holding = model.TypeText, func(source string) config.Holding { return config.KeysOf(a.To, source) }
	}
	f.sql = func(p *plan) string { return p.own(a) }
	return f
}

// golden returns the field of a golden ID, and one for each attribute of its entity.
func (r *Reader) golden(name string, entity *config.Entity, hidden bool, read func(*plan, reading) string) []*field {
	id := text(name, func(p *plan) string { return read(p, goldenID) })
	id.names, id.hidden = entity, hidden
	fields := []*field{id}
	for _, a := range entity.Attributes {
		f := &field{Attribute: model.Attribute{Name: name + "." + a.Name, Type: a.Type, Scale: a.Scale}, hidden: hidden || !r.reads(entity, a)}
		if a.To == "" {
			f.holding = func(string) config.Holding { return config.ValuesOf(entity.Name, a.Name) }
		} else if a.Type == model.TypeReference {
			f.Type = model.TypeText
		}
		f.sql = func(p *plan) string { return read(p, r.value(entity, a)) }
		fields = append(fields, f)
	}
	return fields
}

// units returns the fields of a quantity in units, and of the lines that are in cases of an unknown size.
func (r *Reader) units() []*field {
	all := r.Type.Attributes
	quantity, inCases, product := all.Named(writeoff.Quantity), all.Named(writeoff.InCases), all.Named(writeoff.Product)
	if quantity == nil || !quantity.Numeric() || inCases == nil || product == nil || r.Config.Entity(product.To) == nil {
		return nil
	}
	entity := r.Config.Entity(product.To)
	size := entity.Attributes.Named(writeoff.UnitsPerCase)
	if size == nil || !size.Numeric() {
		return nil
	}
	hidden := r.hides(quantity) || r.hides(inCases)
	units := &field{Attribute: model.Attribute{Name: "units", Type: model.TypeNumber, Scale: new(quantity.Places() + size.Places())}, hidden: hidden, usual: true}
	units.sql = func(p *plan) string {
		return p.seen(inCases, fmt.Sprintf("CASE WHEN x.%s = 'true' THEN CAST(%s AS DECIMAL(20, %d)) * nullif(%s, 0) ELSE %[2]s END",
			ledger.Column(inCases.Name), p.own(quantity), quantity.Places(), p.named(product, r.caseSize(size))), "NULL")
	}
	unconverted := whole("unconverted", "")
	unconverted.hidden, unconverted.usual = hidden, false
	unconverted.sql = func(p *plan) string {
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL AND %s IS NULL THEN 1 ELSE 0 END", p.own(quantity), units.sql(p))
	}
	return []*field{units, unconverted}
}

// Fields returns the fields that the subject may name.
func (r *Reader) Fields() model.Attributes {
	return columnsOf(slices.DeleteFunc(r.all(), func(f *field) bool { return f.hidden }))
}

func (r *Reader) usual() (names []string) {
	for _, f := range r.all() {
		if f.usual && !f.hidden {
			names = append(names, f.Name)
		}
	}
	return names
}

func (r *Reader) fields(names []string) (fields []*field, err error) {
	if len(names) > maxFields {
		return nil, invalid("a query names at most %d fields", maxFields)
	}
	all := r.all()
	for i, name := range names {
		at := slices.IndexFunc(all, func(f *field) bool { return f.Name == name })
		switch {
		case at < 0:
			var known []string
			for _, a := range r.Fields() {
				known = append(known, a.Name)
			}
			return nil, Invalid{model.Unknown("field", name, known)}
		case all[at].hidden:
			return nil, Hidden{fmt.Errorf("no policy allows seeing %s of %s", name, r.Type.Name)}
		case slices.Contains(names[:i], name):
			return nil, invalid("%s is named twice", name)
		}
		fields = append(fields, all[at])
	}
	return fields, nil
}
