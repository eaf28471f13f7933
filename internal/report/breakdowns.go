package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

type subtotal = writeoff.Subtotal

func scopeOf(s *subtotal) *model.Scope { return &s.Scope }
func partyOf(s *subtotal) *party       { return known(s.Party) }

func (b *book) branchTable() table[subtotal] {
	return b.breakdown(table[subtotal]{
		name: b.say("By branch", "営業所別"), title: b.say("Write-offs by branch", "営業所別集計"),
		leading: 2, records: b.totals.Branches,
		columns: slices.Concat(through(scopeOf, b.bottlerColumn(), b.branchColumn()), b.stockColumns(), b.scrapColumns()),
	})
}

func (b *book) routeTable() table[subtotal] {
	return b.breakdown(table[subtotal]{
		name: b.say("By route", "ルート別"), title: b.say("Write-offs by branch and route", "営業所・ルート別集計"),
		leading: 3, records: b.totals.Routes,
		columns: slices.Concat(
			through(scopeOf, b.bottlerColumn(), b.branchColumn()), b.nameColumn(b.route()),
			b.stockColumns(), b.scrapColumns(), keyColumns(b.route(), each(b.totals.Routes), partyOf),
		),
	})
}

func (b *book) productTable() table[subtotal] {
	return b.breakdown(table[subtotal]{
		name: b.say("By product", "商品別"), title: b.say("Write-offs by product, largest first", "商品別集計（金額の大きい順）"),
		leading: 1, records: b.totals.Products,
		columns: slices.Concat(b.nameColumn(b.product()), b.stockColumns(), keyColumns(b.product(), each(b.totals.Products), partyOf)),
	})
}

// breakdown gives a table of subtotals its note and its total.
func (b *book) breakdown(t table[subtotal]) table[subtotal] {
	t.note = b.say("Amounts and quantities are those of valued lines. Duplicates and unvalued lines are in neither.",
		"金額・数量は評価済の明細の合計です。重複および未評価の明細は含みません。")
	t.totals = []labelled[subtotal]{{b.total(), subtotal{Total: b.totals.All}}}
	return t
}

func (b *book) nameColumn(e entity) []column[subtotal] {
	return []column[subtotal]{shown(e.name, func(s *subtotal) cell {
		switch {
		case s.Party != nil:
			return text(cmp.Or(s.Party.Name, s.Party.ID))
		case s.Unknown.Key != "":
			return text(fmt.Sprintf(b.say("Unknown (%s %s)", "マスタ未登録（%s %s）"), s.Unknown.Source, s.Unknown.Key))
		}
		return text(b.assigned(""))
	})}
}

func (b *book) stockColumns() []column[subtotal] {
	var columns []column[subtotal]
	for _, reason := range b.report.Reasons {
		columns = append(columns, summed(b.reason(reason.Name), func(s *subtotal) cell { return amount(s.ByReason[reason.Name]) }))
	}
	columns = append(columns, summed(b.stockTotal(), func(s *subtotal) cell { return amount(s.Amount) }))
	if b.report.Prior != nil {
		columns = append(columns,
			summed(b.prior(), func(s *subtotal) cell { return amount(s.Prior) }),
			summed(b.change(), func(s *subtotal) cell { return amount(s.Change()) }))
	}
	if len(b.report.Adjustments) > 0 {
		columns = append(columns,
			summed(b.adjusted(), func(s *subtotal) cell { return amount(s.Adjusted) }),
			summed(b.booked(), func(s *subtotal) cell { return amount(s.Booked()) }))
	}
	return append(columns,
		summed(b.units(), func(s *subtotal) cell { return number(s.Quantity, asCount) }),
		summed(b.valuedLines(), func(s *subtotal) cell { return count(s.Valued) }),
		summed(b.unvaluedLines(), func(s *subtotal) cell { return flagged(count(s.Unvalued)) }),
	)
}

func (b *book) scrapColumns() []column[subtotal] {
	columns := []column[subtotal]{
		summed(b.machinesScrapped(), func(s *subtotal) cell { return count(s.Scrapped) }),
		summed(b.scrapLoss(), func(s *subtotal) cell { return amount(s.Loss) }),
	}
	if b.adjustsScrap() {
		columns = append(columns, summed(b.say("Adjustments to the loss", "除却損の過月修正"), func(s *subtotal) cell { return amount(s.AdjustedLoss) }))
	}
	return columns
}
