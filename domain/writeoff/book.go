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
	// first has the position of the first line that came with an ID, and others those of any more that have it.
	first  model.KeyMap[int32]
	others map[model.Reference][]int32
}

// NewBook returns an empty book.
func NewBook() *Book { return &Book{others: map[model.Reference][]int32{}} }

// Add enters a line, in any order and any number of times.
func (b *Book) Add(e *Entry) {
	first, known := b.first.Get(e.ID)
	if !known {
		b.first.Set(e.ID, int32(len(b.all)))
		b.all = append(b.all, e)
		return
	}
	id := e.ID.Canonical()
	for _, i := range append([]int32{first}, b.others[id]...) {
		if old := b.all[i]; old.Date == e.Date {
			if e.Recency > old.Recency || e.Recency == old.Recency && old.Kind.Effect == "" && e.Kind.Effect != "" {
				b.all[i] = e
			}
			return
		}
	}
	b.others[id], b.all = append(b.others[id], int32(len(b.all))), append(b.all, e)
}

// With returns the lines that have an ID, in no order.
func (b *Book) With(id model.Reference) (lines []*Entry) {
	if first, known := b.first.Get(id); known {
		lines = append(lines, b.all[first])
		for _, i := range b.others[id.Canonical()] {
			lines = append(lines, b.all[i])
		}
	}
	return lines
}

// Named returns the line that one of some day means by an ID, or nil. Of several that is the last up to that day or,
// failing that, the first after it.
func (b *Book) Named(id model.Reference, day model.Date) (named *Entry) {
	if id.Key == "" {
		return nil
	}
	for _, e := range b.With(id) {
		if named == nil || named.Date < e.Date && e.Date <= day || day < named.Date && e.Date < named.Date {
			named = e
		}
	}
	return named
}

// Len counts the lines.
func (b *Book) Len() int { return len(b.all) }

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
