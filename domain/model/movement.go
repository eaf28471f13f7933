package model

// An Effect is what a kind of movement does to the books.
type Effect string

// The effects. A kind with none, such as a sale, is in no write-off.
const (
	// Loss writes stock off, and Gain writes it back on.
	Loss Effect = "loss"
	Gain Effect = "gain"
	// Reversal takes back another line.
	Reversal Effect = "reversal"
	// Scrapping writes a machine off.
	Scrapping Effect = "scrapping"
)

// Effects lists every effect.
var Effects = []Effect{Loss, Gain, Reversal, Scrapping}

// A Kind is one kind of movement, such as a sale or an expiry.
type Kind struct {
	Name string `yaml:"-"`
	// What it does in the write-off report: loss, gain, reversal or scrapping. Left out, it does nothing.
	Effect Effect `yaml:"writeoff,omitempty"`
	// For a reversal, the kind that it reverses when it names no line.
	Of string `yaml:"of,omitempty"`
	// Its name in the workbook.
	Label Label `yaml:"label,omitempty"`
}

// A Label is a name in each language.
type Label struct {
	// In English.
	English string `yaml:"en,omitempty"`
	// In Japanese.
	Japanese string `yaml:"ja,omitempty"`
}

// A MovementType is a family of movements that share attributes, such as stock movements or payments.
type MovementType struct {
	Name       string
	Kinds      []*Kind
	Attributes Attributes
	// Required says, for each attribute, whether a movement must have it.
	Required []bool
}

// Kind returns the named kind, or nil.
func (t *MovementType) Kind(name string) *Kind {
	for _, kind := range t.Kinds {
		if kind.Name == name {
			return kind
		}
	}
	return nil
}

// A Movement is one line of a movement feed.
type Movement struct {
	Row  int64
	ID   string
	Date Date
	Kind *Kind
	// Cells are in the order of the type's attributes.
	Cells []Cell
}

// A Cell is one value of a movement.
type Cell struct {
	// Text holds all but numbers and money. A reference is the key alone, as the source writes it.
	Text string
	// Units is a number or money in units of the attribute's last decimal place.
	Units int64
	Set   bool
}
