// Package feed turns a connector's rows into source changes and movements, as configuration says, and folds source
// changes into source records.
package feed

import (
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Spec describes one kind of delivery from a source.
type Spec struct {
	// The system that sends it.
	Source string `yaml:"source"`
	// What it holds, for people.
	Description string `yaml:"description,omitempty"`
	// Name patterns, whose extension may be in any case. * is any text; {date} (YYYYMMDD or YYYY-MM-DD) and {time} (HHMMSS) give the file's time, and {scope} a snapshot's scope.
	Files List `yaml:"files"`
	// The entity whose records it holds. A feed has this or movement.
	Entity string `yaml:"entity,omitempty"`
	// The movement type whose lines it holds.
	Movement string `yaml:"movement,omitempty"`
	// How its bytes become rows.
	Format formats.Spec `yaml:"format"`
	// A control file that must come with each file.
	Control *Control `yaml:"control,omitempty"`
	// Checks that stop a load before it shows.
	Gates *Gates `yaml:"gates,omitempty"`
	// When deliveries are due, so that one that is late raises an alert.
	Expect *Expect `yaml:"expect,omitempty"`
	// The priority of its alerts: low, normal, high or critical. Left out, failures and refusals are high, and held and late deliveries normal.
	Priority Priority `yaml:"priority,omitempty"`
	// IDocs: the SAP system that may push them to POST /api/v1/idoc.
	Port *Port `yaml:"port,omitempty"`
	// The source's decimal mark, "." or ",". Left out, 1.234 has a decimal point where three decimals are allowed, 1,234 has a thousands separator where they are not, and the other two cases are quarantined.
	DecimalMark string `yaml:"decimal_mark,omitempty"`
	// day_first or month_first, for dates such as 01/02/2026. Left out, they are quarantined.
	DateOrder notation.DateOrder `yaml:"date_order,omitempty"`

	// A record's key, or what makes a movement's line unique in its source.
	Key Mapping `yaml:"key"`
	// The value of each attribute.
	Map map[string]Mapping `yaml:"map,omitempty"`
	// Rows that meet one of these conditions are skipped.
	SkipWhen []Condition `yaml:"skip_when,omitempty"`
	// Rows that fail one of these conditions are quarantined.
	Require []Condition `yaml:"require,omitempty"`

	// Records: each file is complete, so a record that it omits is retired.
	Snapshot bool `yaml:"snapshot,omitempty"`
	// Records: a field that limits a snapshot to the values which the file has in it.
	Scope string `yaml:"scope,omitempty"`
	// Records: the first day on which the key names this record, for a source that reuses keys.
	ValidFrom *Mapping `yaml:"valid_from,omitempty"`
	// Records: the last such day.
	ValidTo *Mapping `yaml:"valid_to,omitempty"`
	// Records: the day from which a row's values hold. A key can then have a row for each day.
	DatedFrom *Mapping `yaml:"dated_from,omitempty"`
	// Records: when the source made each row, if not at the file's time. IDocs have theirs in the control record.
	Time *Mapping `yaml:"time,omitempty"`
	// Records: a number that orders rows of the same time. IDocs have their DOCNUM.
	Sequence *Mapping `yaml:"sequence,omitempty"`
	// Records: a record that meets one of these conditions is retired.
	RetireWhen []Condition `yaml:"retire_when,omitempty"`
	// Records: a load that would retire or re-cluster more than this percentage of records is held. 20 unless set.
	HoldAbove *int `yaml:"hold_above,omitempty"`

	// Movements: the line's business date.
	Date *Mapping `yaml:"date,omitempty"`
	// Movements: the line's kind.
	Kind *Mapping `yaml:"kind,omitempty"`
	// A newer file of the same name replaces the older whole. Otherwise it replaces only the lines or values that it repeats.
	ReissueReplaces bool `yaml:"reissue_replaces,omitempty"`
	// Movements: what a newer file replaces whole, whatever its name.
	Replaces *Replaces `yaml:"replaces,omitempty"`
	// Movements: two lines with one ID are one line only if their dates are at most this many days apart; 0 says that an ID is unique only within its day. Left out, an ID is unique for ever.
	RepeatsWithin *int `yaml:"repeats_within,omitempty"`
}

// A Mapping makes one value from a row. A field's name alone is short for {field: NAME}. Its steps run in the order
// in which they are listed here.
type Mapping struct {
	// The field to read, or several to join. Coordinates take two, and a list takes a member from each.
	Field List `yaml:"field,omitempty"`
	// A constant, in place of a field.
	Value string `yaml:"value,omitempty"`
	// Each field's full number of digits, to restore zeros that a spreadsheet dropped.
	Pad []int `yaml:"pad,omitempty,flow"`
	// What stands between joined fields.
	Join string `yaml:"join,omitempty"`
	// An expr-lang expression, for records only, that makes the text from value (the joined fields) and fields (each of them).
	Expr string `yaml:"expr,omitempty"`
	// An ending to remove.
	TrimSuffix string `yaml:"trim_suffix,omitempty"`
	// Texts that mean no value.
	Blank List `yaml:"blank,omitempty"`
	// The text to use where there is none.
	Default string `yaml:"default,omitempty"`
	// Value maps to look the text up in, one after another. Text that a map lacks quarantines the row.
	Through List `yaml:"through,omitempty"`
	// Lists: what separates the members in the text.
	Split string `yaml:"split,omitempty"`
	// Numbers: a value map from the unit written behind the number to its factor.
	Units string `yaml:"units,omitempty"`
	// Numbers: a factor.
	Times *Mapping `yaml:"times,omitempty"`
	// Numbers: a divisor. The quotient must be exact.
	Per *Mapping `yaml:"per,omitempty"`
	// References, and lists of them: the source whose key it is, if not the feed's own.
	Source string `yaml:"source,omitempty"`
	// Keys, texts, references and lists: keep only a keyed hash of the value, taken after this normaliser: key, code, text, serial, kana, company or address. Keys and references take key.
	Tokenise Spelling `yaml:"tokenise,omitempty"`
}

// UnmarshalYAML accepts the short form. This form of the method keeps the decoder's check for unknown keys.
func (m *Mapping) UnmarshalYAML(unmarshal func(any) error) error {
	var field string
	if unmarshal(&field) == nil {
		m.Field = List{field}
		return nil
	}
	type mapping Mapping
	return unmarshal((*mapping)(m))
}

// A List is one text or several.
type List []string

// UnmarshalYAML accepts one text for a list of one.
func (l *List) UnmarshalYAML(unmarshal func(any) error) error {
	var one string
	if unmarshal(&one) == nil {
		*l = List{one}
		return nil
	}
	return unmarshal((*[]string)(l))
}

// A Condition tests one field.
type Condition struct {
	// The field to test.
	Field string `yaml:"field"`
	// Holds when the field has one of these texts.
	Is List `yaml:"is,omitempty"`
	// Holds when the field has none of these texts.
	IsNot List `yaml:"is_not,omitempty"`
}
