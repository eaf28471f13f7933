package feed

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/connectors/messages"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// Surroundings are what a feed's Spec may name.
type Surroundings struct {
	Zone      *time.Location
	Sources   []string
	Entities  map[string]model.Attributes
	Movements map[string]*model.MovementType
	Maps      map[string]*ValueMap
	Read      connectors.ReadFile
}

// A Feed is a Spec, ready to run. It is safe for concurrent use.
type Feed struct {
	Name string
	Spec
	// Type is the movement type, or nil for a feed of records.
	Type *model.MovementType
	// Maps are the value maps that it reads.
	Maps []*ValueMap

	zone   *time.Location
	format connectors.Format
	// patterns has those of the files, then those of their zip archives.
	patterns []*regexp.Regexp
	control  *regexp.Regexp
	fields   fieldSet

	totals      []total
	gating      gating
	expectation expectation

	key, validFrom, validTo, datedFrom, time, sequence, scope, date, kind *mapper
	// values has a mapper for each attribute of the entity or movement type, nil where the feed maps none.
	values []*mapper
	// byName has those that are not nil, in the order of their attributes' names.
	byName []*mapper
	// figures has every mapper, factors and divisors included, that reads a number as the source wrote it.
	figures []*mapper

	skip, require, retireWhen []condition

	// tokens is nil unless some mapping tokenises, and secret is set only on the copy that Keyed returns.
	tokens *tokenising
	secret *secret.Key
}

// Compile checks a Spec.
func Compile(name string, spec Spec, in Surroundings) (*Feed, error) {
	f := &Feed{Name: name, Spec: spec, Type: in.Movements[spec.Movement], zone: in.Zone}
	if spec.Format.IDoc != nil {
		f.DecimalMark = cmp.Or(f.DecimalMark, ".")
		if f.Time == nil && f.Entity != "" {
			f.Time = &Mapping{Field: List{"EDI_DC40.CREDAT", "EDI_DC40.CRETIM"}}
			f.Sequence = cmp.Or(f.Sequence, &Mapping{Field: List{"EDI_DC40.DOCNUM"}})
		}
	}
	if spec.Format.Kafka != nil && f.Entity != "" && f.Time == nil && f.Sequence == nil {
		f.Time, f.Sequence = &Mapping{Field: List{messages.TimeField}}, &Mapping{Field: List{messages.OffsetField}}
	}
	if err := f.check(in); err != nil {
		return nil, err
	}
	var err error
	if f.format, err = formats.New(spec.Format, in.Read); err != nil {
		return nil, model.At(err, "format")
	}
	if err := f.compileNames(); err != nil {
		return nil, err
	}
	if err := f.compileMappings(in); err != nil {
		return nil, err
	}
	return f, cmp.Or(model.At(f.compileTotals(), "control"), model.At(f.compileGates(), "gates"), model.At(f.compileExpect(), "expect"),
		model.At(f.Priority.Check(), "priority"), f.compileReplaces(), model.At(f.checkPort(), "port"))
}

func (f *Feed) check(in Surroundings) error {
	forRecords := f.Snapshot || len(f.RetireWhen) > 0 || f.HoldAbove != nil ||
		cmp.Or(f.ValidFrom, f.ValidTo, f.DatedFrom, f.Time, f.Sequence) != nil
	switch {
	case !slices.Contains(in.Sources, f.Source):
		return model.At(model.Unknown("source", f.Source, in.Sources), "source")
	case (f.Entity == "") == (f.Movement == ""):
		return errors.New("a feed needs either entity or movement")
	case f.Entity != "" && in.Entities[f.Entity] == nil:
		return model.At(model.Unknown("entity", f.Entity, slices.Sorted(maps.Keys(in.Entities))), "entity")
	case f.Movement != "" && f.Type == nil:
		return model.At(model.Unknown("movement type", f.Movement, slices.Sorted(maps.Keys(in.Movements))), "movement")
	case f.Movement != "" && forRecords:
		return errors.New("snapshot, valid_from, valid_to, dated_from, time, sequence, retire_when and hold_above are for feeds of records")
	case f.Movement != "" && (f.Date == nil || f.Kind == nil):
		return errors.New("a feed of movements needs date and kind")
	case f.Entity != "" && (f.Date != nil || f.Kind != nil):
		return errors.New("date and kind are for feeds of movements")
	case f.Scope != "" && (!f.Snapshot || f.DatedFrom != nil):
		return model.At(errors.New("only a snapshot without dated_from has a scope"), "scope")
	case f.Sequence != nil && f.Time == nil:
		return model.At(errors.New("a sequence orders rows of the same time, so it needs time"), "sequence")
	case f.DatedFrom != nil && (f.Time != nil || len(f.RetireWhen) > 0):
		return model.At(errors.New("dated_from cannot go with time or retire_when"), "dated_from")
	case f.HoldAbove != nil && *f.HoldAbove < 0:
		return model.At(errors.New("a percentage cannot be negative; 0 holds every such load, and 100 none"), "hold_above")
	case !slices.Contains([]string{"", ".", ","}, f.DecimalMark):
		return model.At(errors.New(`the mark is "." or ","`), "decimal_mark")
	case f.DateOrder != "" && f.DateOrder != notation.DayFirst && f.DateOrder != notation.MonthFirst:
		return model.At(model.Unknown("order", f.DateOrder, []notation.DateOrder{notation.DayFirst, notation.MonthFirst}), "date_order")
	}
	return nil
}

// SourceOf returns the source whose keys the feed puts in a reference attribute, or nothing if it does not map it.
func (f *Feed) SourceOf(attribute string) string {
	mapping, mapped := f.Map[attribute]
	if !mapped {
		return ""
	}
	return cmp.Or(mapping.Source, f.Source)
}

// Unusual reports whether it takes a person to let a load retire or re-cluster this many records.
func (f *Feed) Unusual(count, of int) bool {
	percent := 20
	if f.HoldAbove != nil {
		percent = *f.HoldAbove
	}
	return count*100 > of*percent
}

// Attributes returns the attributes that the feed maps.
func (f *Feed) Attributes() (attributes model.Attributes) {
	for _, m := range f.values {
		if m != nil {
			attributes = append(attributes, m.attribute)
		}
	}
	return attributes
}
