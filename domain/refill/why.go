package refill

import (
	"fmt"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
)

// reasons is sentences in both languages.
type reasons struct{ english, japanese []string }

func (r *reasons) add(english, japanese string, args ...any) {
	r.english, r.japanese = append(r.english, fmt.Sprintf(english, args...)), append(r.japanese, fmt.Sprintf(japanese, args...))
}

func (r *reasons) label() model.Label {
	return model.Label{English: strings.Join(r.english, " "), Japanese: strings.Join(r.japanese, "")}
}

// Why says what a visit to the machine is worth within a horizon of so many days, and on what that rests.
func (m *Machine) Why(horizon int) model.Label {
	var r reasons
	var demand Units
	empty, low, short := 0, 0, 0
	for i := range m.Columns {
		c := &m.Columns[i]
		switch demand, short = demand+c.Demand, short+c.Short; {
		case c.Uncounted:
		case c.empty():
			empty++
		case c.Stock < c.Demand:
			low++
		}
	}
	r.add("%s units wanted in %d days.", "%[2]d 日間の需要予測は %[1]s 本。", demand, horizon)
	switch {
	case m.uncounted() && m.Fill > 0:
		r.add("Stock is unknown, so it is ranked by its sales since the last visit.", "在庫が不明のため、前回訪問後の販売数で順位付け。")
	case m.uncounted():
		r.add("Stock is unknown.", "在庫は不明。")
	case empty+low > 0:
		r.add("Of %d products, %d sold out, %d running out.", "%d 商品のうち売切 %d、売切間近 %d。", len(m.Columns), empty, low)
	default:
		r.add("A sell-out is unlikely.", "売切の可能性は低め。")
	}
	if !m.Daily {
		r.add("Sales since %s are estimated.", "%s の訪問以降の販売は推定。", m.Reported)
	}
	if short > 0 {
		r.add("The truck has no room for %d more.", "積載量の都合で %d 本不足。", short)
	}
	return r.label()
}

func (c *Column) empty() bool { return c.Stock < unitsOf(0.5) }

// Why says on what a column's forecast and fill rest.
func (c *Column) Why() model.Label {
	var r reasons
	switch {
	case c.Uncounted && c.Fill > 0:
		r.add("No reading of stock and capacity: replaces what has sold.", "在庫・収容数が不明のため販売分を補充。")
	case c.Uncounted:
		r.add("No reading of stock and capacity.", "在庫・収容数が不明。")
	case c.empty():
		r.add("Sold out.", "売切。")
	case c.Daily > 0:
		r.add("Lasts about %.1f days.", "残り約 %.1f 日分。", c.Stock.Float()/c.Daily.Float())
	default:
		r.add("Does not sell.", "販売見込みなし。")
	}
	if c.FromPeers {
		r.add("Forecast mostly from other machines and like products.", "主に他の自販機と類似商品から予測。")
	}
	if c.RanOut {
		r.add("Allows for demand that a sell-out hid.", "売切中の需要を補正済み。")
	}
	if c.Short > 0 {
		r.add("The truck has no room for %d more.", "積載量の都合で %d 本不足。", c.Short)
	}
	return r.label()
}

// Why says where a load goes.
func (l *Load) Why() model.Label {
	var r reasons
	r.add("%d for %d of the stops, and %d to spare.", "%[2]d 台に %[1]d 本、余り %[3]d 本。", l.Units, l.Machines, l.Cases*l.CaseSize-l.Units)
	if l.Short > 0 {
		r.add("Other cases save more than the next %d would.", "残る %d 本より他の商品を優先。", l.Short)
	}
	if l.Assumed {
		r.add("Its case size is unknown, and taken as %d.", "入数が不明のため %d 本と仮定。", l.CaseSize)
	}
	return r.label()
}

// Why says why stock is flagged.
func (e *Expiry) Why() model.Label {
	var r reasons
	if e.Stock == e.Unsold {
		r.add("Up to %s have this date, and none should sell in time.", "この期限の在庫は最大 %s 本、期限内の販売見込みなし。", e.Stock)
	} else {
		r.add("Up to %s have this date, and %s should sell by then.", "この期限の在庫は最大 %s 本、期限までの販売見込みは %s 本。", e.Stock, e.Stock-e.Unsold)
	}
	if e.ByShelfLife {
		r.add("No date was read, so this is the latest that its shelf life allows.", "期限の記録がないため、賞味期間からの最長の日付。")
	}
	return r.label()
}

// Lacks says what the plan of some routes had to do without. It is blank if nothing.
func (s *Summary) Lacks() model.Label {
	var r reasons
	if s.Uncounted > 0 {
		r.add("%d of %d machines have no reading of stock and capacity, so what a visit saves there is unknown; they come last, by their sales since the last visit.",
			"%[2]d 台中 %[1]d 台は在庫・収容数の記録がなく、訪問の効果が不明です。前回訪問後の販売数の順で最後に並べています。", s.Uncounted, s.Forecast)
	}
	if s.Silent > 0 {
		r.add("%d machines have not reported for %d days, and are left out.", "%d 台は %d 日間報告がないため対象外です。", s.Silent, silentAfter)
	}
	return r.label()
}
