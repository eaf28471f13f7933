package indicator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"
)

// Trade is what was sold.
type Trade struct {
	// Sales are net of refunds, in units of the amount's last decimal place.
	Sales int64
	// Count is the number of sales, refunded or not.
	Count int64
	// Machines counts those that had a payment. A breakdown has none.
	Machines int64 `json:",omitempty"`
}

// Plus returns the sums.
func (t Trade) Plus(other Trade) Trade {
	return Trade{t.Sales + other.Sales, t.Count + other.Count, t.Machines + other.Machines}
}

// Amount returns the sales, given the amount's decimal places.
func (t Trade) Amount(places int32) decimal.Decimal { return decimal.New(t.Sales, -places) }

// Ticket returns the sales for each sale, rounded half away from zero to one more place than the amount has. It is nil if
// there was none.
func (t Trade) Ticket(places int32) *decimal.Decimal { return t.per(t.Count, places, places+1) }

// PerMachine returns the sales for each machine, rounded half away from zero. It is nil if there was none.
func (t Trade) PerMachine(places int32) *decimal.Decimal { return t.per(t.Machines, places, places) }

func (t Trade) per(n int64, places, rounded int32) *decimal.Decimal {
	if n == 0 {
		return nil
	}
	return new(t.Amount(places).DivRound(decimal.NewFromInt(n), rounded))
}

// Tables are all that is published of one partner's sites in a group, or of the whole group. What is withheld is absent.
// They are stored as JSON for good, so no field may change its name.
type Tables struct {
	Hours    map[string]Trade `json:",omitempty"`
	Weekdays map[string]Trade `json:",omitempty"`
	Products map[string]Trade `json:",omitempty"`
	// Cards counts each card once for each partner at whose sites it paid. Visits and Bands break that down.
	Cards  *int64                      `json:",omitempty"`
	Visits map[string]int64            `json:",omitempty"`
	Bands  map[string]map[string]int64 `json:",omitempty"`
}

// The keys of Visits.
const (
	New       = "new"
	Returning = "returning"
)

// Unknown is the key of the lines that have no time, no known product or none of the bands.
const Unknown = ""

// The keys that a breakdown always has, in order. Hours start at midnight, and weekdays on Monday.
var (
	Hours    = numerals(24)
	Weekdays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	Visits   = []string{New, Returning}
)

func numerals(n int) (texts []string) {
	for i := range n {
		texts = append(texts, strconv.Itoa(i))
	}
	return texts
}

// A Pair is a partner's figure beside its group's. Either is nil if it is withheld.
type Pair[T any] struct {
	Key             string
	Own, Comparable *T
}

// Pairs lists a breakdown by its keys, and then what is unknown if either side shows that.
func Pairs[T any](keys []string, own, comparable map[string]T) (pairs []Pair[T]) {
	find := func(in map[string]T, key string) *T {
		if value, shown := in[key]; shown {
			return &value
		}
		return nil
	}
	for _, key := range append(slices.Clip(keys), Unknown) {
		if p := (Pair[T]{key, find(own, key), find(comparable, key)}); key != Unknown || p.Own != nil || p.Comparable != nil {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// BestProducts is how many of a partner's products, and of its group's, are listed.
const BestProducts = 10

// Best lists the partner's best products, and then the others among its group's best. Only published figures are ranked,
// so a place tells nothing of a withheld one.
func Best(own, comparable map[string]Trade) []Pair[Trade] {
	var names []string
	for _, products := range []map[string]Trade{own, comparable} {
		ranked := slices.SortedFunc(maps.Keys(products), func(a, b string) int {
			return cmp.Or(cmp.Compare(products[b].Sales, products[a].Sales), cmp.Compare(a, b))
		})
		for _, name := range ranked[:min(len(ranked), BestProducts)] {
			if name != Unknown && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return Pairs(names, own, comparable)[:len(names)]
}
