package shape

import (
	"time"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Reference names a record as its source does.
type Reference struct {
	Source string `json:"source"`
	Key    string `json:"key"`
}

// KeyOf converts a reference for the hub.
func KeyOf(key *Reference) model.Reference { return model.Reference(*key) }

// An Act is something that a steward did, with who, when and why.
type Act struct {
	ID       int64             `json:"id"`
	Kind     string            `json:"kind"`
	Status   string            `json:"status" enum:"pending,held,refused,applied,discarded"`
	Actor    string            `json:"actor"`
	At       time.Time         `json:"at"`
	Reason   string            `json:"reason"`
	Reviewer *string           `json:"reviewer,omitempty"`
	Cause    *string           `json:"cause,omitempty" doc:"Why it was refused or discarded."`
	Revision *int64            `json:"revision,omitempty"`
	Result   *string           `json:"result,omitempty" doc:"The ID that a merge left or a creation made."`
	Seen     int64             `json:"seen"`
	Entity   *string           `json:"entity,omitempty"`
	IDs      []string          `json:"ids,omitempty"`
	Keys     []*Reference      `json:"keys,omitempty"`
	Values   map[string]string `json:"values,omitempty"`
	From     *string           `json:"from,omitempty" format:"date"`
	To       *string           `json:"to,omitempty" format:"date"`
	Load     *int64            `json:"load,omitempty"`
	Row      *int64            `json:"row,omitempty"`
	Discard  bool              `json:"discard,omitempty"`
	Undoes   *int64            `json:"undoes,omitempty"`
}

// ActOf converts an act.
func ActOf(a *hub.Act) *Act {
	return &Act{
		ID: int64(a.ID), Kind: a.Kind, Status: string(a.Status), Actor: a.Actor, At: a.At, Reason: a.Reason, Reviewer: Optional(a.Reviewer),
		Cause: Optional(a.Cause), Revision: Optional(int64(a.Revision)), Result: Optional(a.Result), Seen: int64(a.Seen),
		Entity: Optional(a.Entity), IDs: list(a.IDs), Keys: Each(a.Keys, func(key model.Reference) *Reference { return (*Reference)(&key) }),
		Values: a.Values, From: date(a.During.From), To: date(a.During.To), Load: Optional(int64(a.Load)), Row: Optional(a.Row),
		Discard: a.Discard, Undoes: Optional(int64(a.Undoes)),
	}
}

// A Comparison explains why two source records are or are not linked.
type Comparison struct {
	A           *Entry             `json:"a"`
	B           *Entry             `json:"b"`
	Fields      []*FieldComparison `json:"fields"`
	Rules       []string           `json:"rules" doc:"The rules that link them, strongest first."`
	Conflicts   []string           `json:"conflicts" doc:"What keeps them apart."`
	Weight      *float64           `json:"weight,omitempty" doc:"The scored model's evidence, in bits."`
	Probability *float64           `json:"probability,omitempty"`
	Withheld    bool               `json:"withheld" doc:"Parts rest on hidden attributes, and are left out."`
	Decision    *string            `json:"decision,omitempty" enum:"same,apart"`
	Act         *int64             `json:"act,omitempty"`
}

// A FieldComparison compares one normalised value of two source records.
type FieldComparison struct {
	Name      string  `json:"name"`
	Attribute string  `json:"attribute"`
	A         *string `json:"a,omitempty"`
	B         *string `json:"b,omitempty"`
	Verdict   string  `json:"verdict" enum:"same,similar,differs,missing"`
	Weight    float64 `json:"weight"`
}

// ComparisonOf converts a comparison.
func ComparisonOf(c hub.Comparison) *Comparison {
	name := func(reason match.Reason) string { return reason.Name }
	comparison := &Comparison{
		A: EntryOf(c.A), B: EntryOf(c.B), Rules: Each(c.Rules, name), Conflicts: Each(c.Conflicts, name),
		Withheld: c.Withheld, Decision: Optional(c.Decision), Act: Optional(int64(c.Act)),
		Fields: Each(c.Fields, func(f match.FieldComparison) *FieldComparison {
			return &FieldComparison{f.Name, f.Attribute, readable(f.A), readable(f.B), string(f.Verdict), f.Weight}
		}),
	}
	if c.Score != nil {
		comparison.Weight, comparison.Probability = &c.Score.Weight, &c.Score.Probability
	}
	return comparison
}

// Explain compares a record's source records with each other or, unless other is blank, with those of that ID.
func Explain(v *hub.View, record *hub.Record, other string) (_ []*Comparison, err error) {
	var against *hub.Record
	if other != "" {
		if against, err = v.Record(record.Entity, other); err != nil {
			return nil, err
		}
	}
	comparisons, err := v.Explain(record, against)
	return Each(comparisons, ComparisonOf), err
}

// A Doubt says why two records may be one. Each API adds the records in its own form.
type Doubt struct {
	Probability float64     `json:"probability"`
	Cause       string      `json:"cause" enum:"rival,conflict,score"`
	Comparison  *Comparison `json:"comparison"`
}

// DoubtOf converts a doubt.
func DoubtOf(d hub.Doubt) Doubt {
	return Doubt{d.Probability, d.Cause, ComparisonOf(d.Comparison)}
}

// A Score says how many of a source's records pass one quality check of one attribute.
type Score struct {
	Entity    string   `json:"entity"`
	Source    string   `json:"source"`
	Attribute string   `json:"attribute"`
	Check     string   `json:"check" enum:"required,pattern,range,jan,dangling"`
	Checked   int      `json:"checked"`
	Passed    int      `json:"passed"`
	Examples  []string `json:"examples" doc:"The keys of the first few records that fail."`
}

// ScoreOf converts a score.
func ScoreOf(s hub.Score) *Score {
	return &Score{s.Entity, s.Source, s.Attribute, s.Check, s.Checked, s.Passed, list(s.Examples)}
}
