package writeoff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// The attributes that the report knows by name: of stock movements, of products, and of scrapped machines.
const (
	Machine  = "machine"
	Product  = "product"
	Route    = "route"
	Quantity = "quantity"
	InCases  = "in_cases"
	Reverses = "reverses"
	Twin     = "twin"
	Note     = "note"

	Cost         = "cost"
	CostPer      = "cost_per"
	UnitsPerCase = "units_per_case"

	Depreciation = "depreciation"
	Proceeds     = "proceeds"
)

// An Entry is a movement as it was booked. Its references have their keys as written, and are blank where it has none.
type Entry struct {
	// ID is the line's source and ID.
	ID   model.Reference
	Date model.Date
	Kind *model.Kind
	Load model.LoadID
	// Recency is greater for the load that is later in the source's time.
	Recency int
	File    string
	Row     int64

	Machine, Product, Route model.Reference
	// Twin is the line of another source that booked the same event, and that this one displaces.
	Reverses, Twin model.Reference
	Quantity       decimal.Decimal
	InCases        bool
	Note           string

	Cost, Depreciation, Proceeds decimal.Decimal
}

// A Book holds the lines of a period and those that bear on them. Of several with one ID, the newest stands.
type Book struct {
	lines map[model.Reference]*Entry
}

// NewBook returns an empty book.
func NewBook() *Book { return &Book{lines: map[model.Reference]*Entry{}} }

// Add enters a line, in any order and any number of times.
func (b *Book) Add(e *Entry) {
	old := b.lines[e.ID.Canonical()]
	if old == nil || e.Recency > old.Recency || e.Recency == old.Recency && old.Kind.Effect == "" && e.Kind.Effect != "" {
		b.lines[e.ID.Canonical()] = e
	}
}

// Line returns the line that stands under an ID, or nil.
func (b *Book) Line(id model.Reference) *Entry { return b.lines[id.Canonical()] }

// Lines returns the lines that stand, in no order.
func (b *Book) Lines() []*Entry {
	lines := make([]*Entry, 0, len(b.lines))
	for _, e := range b.lines {
		lines = append(lines, e)
	}
	return lines
}

// WriteOffs returns the period's write-offs in the order of date, source and ID.
func (b *Book) WriteOffs(period model.Period) []*Entry {
	lines := slices.DeleteFunc(b.Lines(), func(e *Entry) bool { return e.Kind.Effect == "" || !period.Holds(e.Date) })
	slices.SortFunc(lines, compareEntries)
	return lines
}

func compareEntries(a, b *Entry) int {
	if a.Date != b.Date {
		return cmp.Compare(a.Date, b.Date)
	}
	if a.ID.Source != b.ID.Source {
		return strings.Compare(a.ID.Source, b.ID.Source)
	}
	return strings.Compare(a.ID.Key, b.ID.Key)
}
