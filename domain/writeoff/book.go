package writeoff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// The attributes that the report knows by name: of stock movements, of products, of scrapped machines, and of plants'
// costs and ledger balances.
const (
	Machine  = "machine"
	Product  = "product"
	Route    = "route"
	Quantity = "quantity"
	InCases  = "in_cases"
	Reverses = "reverses"
	Twin     = "twin"
	Note     = "note"
	Posted   = "posted_amount"

	Cost         = "cost"
	CostPer      = "cost_per"
	UnitsPerCase = "units_per_case"

	Depreciation = "depreciation"
	Proceeds     = "proceeds"

	Branch     = "branch"
	Bottler    = "bottler"
	Account    = "account"
	CostCentre = "cost_centre"
	Amount     = "amount"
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
	// Posted is the amount at which the ERP itself booked the line.
	Posted decimal.NullDecimal

	// Asset is set for a scrapped machine, without its Loss, and Balance for a ledger balance.
	Asset   *Asset
	Balance *Balance
}

// A Book holds the lines of a period and those that bear on them. Lines of different days may share an ID, where their
// feed allows it. Of several with one ID and day, the newest stands.
type Book struct {
	all []*Entry
	// newest has the position of the line that an ID names, and others those of any more that have it.
	newest map[model.Reference]int
	others map[model.Reference][]int
}

// NewBook returns an empty book.
func NewBook() *Book {
	return &Book{newest: map[model.Reference]int{}, others: map[model.Reference][]int{}}
}

// Add enters a line, in any order and any number of times.
func (b *Book) Add(e *Entry) {
	id := e.ID.Canonical()
	first, known := b.newest[id]
	if !known {
		b.newest[id], b.all = len(b.all), append(b.all, e)
		return
	}
	positions := append([]int{first}, b.others[id]...)
	if i := slices.IndexFunc(positions, func(i int) bool { return b.all[i].Date == e.Date }); i < 0 {
		positions, b.all = append(positions, len(b.all)), append(b.all, e)
	} else if old := b.all[positions[i]]; e.Recency > old.Recency || e.Recency == old.Recency && old.Kind.Effect == "" && e.Kind.Effect != "" {
		b.all[positions[i]] = e
	}
	slices.SortFunc(positions, func(i, j int) int {
		return cmp.Or(cmp.Compare(b.all[j].Recency, b.all[i].Recency), cmp.Compare(b.all[j].Date, b.all[i].Date))
	})
	if b.newest[id] = positions[0]; len(positions) > 1 {
		b.others[id] = positions[1:]
	}
}

// Line returns the newest line that has an ID, or nil.
func (b *Book) Line(id model.Reference) *Entry {
	if i, known := b.newest[id.Canonical()]; known {
		return b.all[i]
	}
	return nil
}

// Lines returns the lines that stand, in no order.
func (b *Book) Lines() []*Entry { return slices.Clone(b.all) }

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
