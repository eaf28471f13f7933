// Package model holds the nouns that every other package shares: attributes, source records, golden records and dates.
package model

import "slices"

// A Type says what an attribute holds. Every value is kept as text in its type's one canonical form, so equal values
// have equal text.
type Type string

// The types, each with its canonical form.
const (
	TypeText        Type = "text"        // as written, without padding
	TypeNumber      Type = "number"      // -12.5
	TypeMoney       Type = "money"       // 1200.5
	TypeDate        Type = "date"        // 2026-03-01
	TypeTime        Type = "time"        // 2026-03-01T14:59:58Z; only movements have it
	TypeFlag        Type = "flag"        // true or false
	TypeCoordinates Type = "coordinates" // 35.6,139.7
	TypeReference   Type = "reference"   // source:key
	TypeList        Type = "list"        // members joined by ListSeparator; with To, each is source:key
)

// Types lists every type.
var Types = []Type{TypeText, TypeNumber, TypeMoney, TypeDate, TypeTime, TypeFlag, TypeCoordinates, TypeReference, TypeList}

// ListSeparator joins the members of a list.
const ListSeparator = "\x1f"

// An Attribute is one named, typed fact about a record or a movement.
type Attribute struct {
	Name string `yaml:"-"`
	// One of text, number, money, date, flag, coordinates, reference and list, or for movements time.
	Type Type `yaml:"type"`
	// What the attribute means, for people.
	Description string `yaml:"description,omitempty"`
	// Keeps a value for each business date rather than only the newest.
	Dated bool `yaml:"dated,omitempty"`
	// The entity or movement type that a reference names. A list that has it is a list of references to that entity.
	To string `yaml:"to,omitempty"`
	// The most decimal places that a value may have: 3 for a number and 2 for money unless set. More are never rounded away.
	Scale *int32 `yaml:"scale,omitempty"`
	// Lets records be sorted by the attribute, and filtered by it or found near a point without reading them all. A reference always is.
	Index bool `yaml:"index,omitempty"`
	// Lets a search find records by any part of the attribute's text.
	Search bool `yaml:"search,omitempty"`
	// Labels such as finance or personal, of which policies speak.
	Tags []string `yaml:"tags,omitempty"`
}

// Numeric reports whether the attribute holds a number or money.
func (a *Attribute) Numeric() bool { return a.Type == TypeNumber || a.Type == TypeMoney }

// Places returns the most decimal places that a value may have.
func (a *Attribute) Places() int32 {
	switch {
	case a.Scale != nil:
		return *a.Scale
	case a.Type == TypeMoney:
		return 2
	}
	return 3
}

// Attributes are in the configuration's order.
type Attributes []*Attribute

// Index returns the position of the named attribute, or -1.
func (all Attributes) Index(name string) int {
	return slices.IndexFunc(all, func(a *Attribute) bool { return a.Name == name })
}

// Named returns the named attribute, or nil.
func (all Attributes) Named(name string) *Attribute {
	if i := all.Index(name); i >= 0 {
		return all[i]
	}
	return nil
}
