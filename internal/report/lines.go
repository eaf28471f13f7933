package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

type (
	line    = writeoff.Line
	booking = writeoff.Booking
	party   = writeoff.Party
)

// pointed makes columns of lines into columns of the pointers that a report holds.
func pointed(columns ...[]column[line]) []column[*line] {
	return through(func(l **line) *line { return cmp.Or(*l, &blankLine) }, slices.Concat(columns...)...)
}

var blankLine = line{Asset: &writeoff.Asset{}}

func (b *book) lineTable() table[*line] {
	lines, its := b.report.Lines, func(l *line) *booking { return &l.Booking }
	// Lines share their costs, so each is divided and written out once.
	type price struct{ unit, cost cell }
	prices := map[[2]decimal.Decimal]price{}
	for _, l := range lines {
		key := [2]decimal.Decimal{l.Cost, l.CostPer}
		if _, known := prices[key]; !known && l.Status == writeoff.Valued {
			prices[key] = price{optional(l.UnitCost(), asPrice), number(l.Cost, asPrice)}
		}
	}
	priceOf := func(l *line) price {
		if l.Status != writeoff.Valued {
			return price{cell{format: asPrice}, cell{format: asPrice}}
		}
		return prices[[2]decimal.Decimal{l.Cost, l.CostPer}]
	}
	return table[*line]{
		name:  b.say("Lines", "明細"),
		title: b.say("Stock write-off lines", "在庫廃棄・棚卸差異 明細"),
		note: b.say("Only valued lines have an amount: quantity × price ÷ price unit, rounded once. Machine, product and route numbers are those in force on the line's date.",
			"金額は評価済の明細のみ（数量×原価÷価格単位、明細ごとに端数処理）。各コードは計上日時点のものです。"),
		leading: 3, records: lines,
		totals: []labelled[*line]{{b.total(), &line{Amount: decimal.NewNullDecimal(b.totals.All.Amount)}}},
		columns: pointed(
			through(its, b.identityColumns()...),
			through(func(l *line) *model.Scope { return &l.Scope }, b.bottlerColumn(), b.branchColumn()),
			[]column[line]{
				shown(b.say("Reason", "事由"), func(l *line) cell { return text(b.reason(l.Reason)) }),
				shown(b.say("Status", "状態"), func(l *line) cell { return text(b.status(l.Status)) }),
				shown(b.units(), func(l *line) cell { return optional(l.Quantity, asCount) }),
				shown(b.say("Unit cost", "単価"), func(l *line) cell { return priceOf(l).unit }),
				summed(b.say("Amount", "金額"), func(l *line) cell { return optional(l.Amount, asAmount) }),
			},
			partyColumns(b, b.product(), lines, func(l *line) (*party, string) { return l.Product, l.ProductKey }),
			partyColumns(b, b.machine(), lines, func(l *line) (*party, string) { return l.Machine, l.MachineKey }),
			partyColumns(b, b.route(), lines, func(l *line) (*party, string) { return l.Route, l.RouteKey }),
			[]column[line]{
				shown(b.say("Booked quantity", "伝票数量"), func(l *line) cell { return number(l.Booked, asCount) }),
				shown(b.say("Booked in", "伝票単位"), func(l *line) cell {
					if l.InCases {
						return text(b.say("cases", "ケース"))
					}
					return text(b.say("units", "バラ"))
				}),
				shown(b.say("Price", "原価"), func(l *line) cell { return priceOf(l).cost }),
				shown(b.say("Price unit", "価格単位"), func(l *line) cell { return optional(ifValued(l, l.CostPer), asCount) }),
				shown(b.say("Price from", "原価取得元"), func(l *line) cell { return text(l.CostSource) }),
				shown(b.say("Reverses", "取消元伝票"), func(l *line) cell { return text(l.Reverses) }),
				shown(b.say("Duplicate of", "重複先伝票"), func(l *line) cell { return text(l.Twin) }),
				shown(b.say("Note", "備考"), func(l *line) cell { return text(l.Note) }),
			},
			through(its, b.originColumns()...),
		),
	}
}

func (b *book) scrapTable() table[*line] {
	scrapped, all, its := b.report.Scrapped, b.totals.All, func(s *line) *booking { return &s.Booking }
	return table[*line]{
		name:  b.say("Scrapped machines", "自販機除却"),
		title: b.say("Scrapped machines", "自販機除却 明細"),
		note: b.say("The loss is the cost less depreciation and proceeds. It is no part of the stock total.",
			"除却損＝取得価額－減価償却累計額－売却収入。廃棄・差異合計には含みません。"),
		leading: 3, records: scrapped,
		totals: []labelled[*line]{{b.total(), &line{Asset: &writeoff.Asset{Cost: all.Cost, Depreciation: all.Depreciation, Proceeds: all.Proceeds, Loss: all.Loss}}}},
		columns: pointed(
			through(its, b.identityColumns()...),
			through(func(s *line) *model.Scope { return &s.Scope }, b.bottlerColumn(), b.branchColumn()),
			[]column[line]{
				summed(b.say("Cost", "取得価額"), func(s *line) cell { return amount(s.Asset.Cost) }),
				summed(b.say("Depreciation", "減価償却累計額"), func(s *line) cell { return amount(s.Asset.Depreciation) }),
				summed(b.say("Proceeds", "売却収入"), func(s *line) cell { return amount(s.Asset.Proceeds) }),
				summed(b.say("Loss", "除却損"), func(s *line) cell { return amount(s.Asset.Loss) }),
			},
			partyColumns(b, b.machine(), scrapped, func(s *line) (*party, string) { return s.Machine, s.MachineKey }),
			partyColumns(b, b.route(), scrapped, func(s *line) (*party, string) { return s.Route, s.RouteKey }),
			through(its, b.originColumns()...),
		),
	}
}

func (l Language) status(s writeoff.Status) string {
	switch s {
	case writeoff.Valued:
		return l.say("Valued", "評価済")
	case writeoff.Duplicate:
		return l.say("Duplicate", "重複")
	case writeoff.Unvalued:
		return l.say("Unvalued", "未評価")
	case writeoff.Scrapped:
		return l.say("Scrapped", "除却")
	}
	return string(s)
}

func (b *book) identityColumns() []column[booking] {
	return []column[booking]{
		shown(b.say("Date", "計上日"), func(k *booking) cell { return date(k.Date) }),
		shown(b.say("Source", "連携元"), func(k *booking) cell { return text(k.Source) }),
		shown(b.say("Line ID", "伝票番号"), func(k *booking) cell { return text(k.LineID) }),
	}
}

func (b *book) originColumns() []column[booking] {
	problem := func(p writeoff.Problem) string { return b.explain(p).name }
	return []column[booking]{
		shown(b.say("Exceptions", "要確認事項"), func(k *booking) cell { return text(joinProblems(k.Problems, b.say("; ", "、"), problem)) }),
		shown(b.load(), func(k *booking) cell { return serial(k.Load) }),
		shown(b.file(), func(k *booking) cell { return text(k.File) }),
		shown(b.say("Row", "行"), func(k *booking) cell { return serial(k.Row) }),
	}
}

// An entity holds the headings for a machine, a product or a route.
type entity struct{ name, id, key string }

func (b *book) machine() entity {
	return entity{b.say("Site", "設置先"), b.say("Machine ID", "自販機統合ID"), b.say("Machine no.", "自販機番号")}
}

func (b *book) product() entity {
	return entity{b.say("Product", "商品名"), b.say("Product ID", "商品統合ID"), b.say("Product no.", "商品コード")}
}

func (b *book) route() entity {
	return entity{b.say("Route", "ルート名"), b.say("Route ID", "ルート統合ID"), b.say("Route no.", "ルート番号")}
}

// partyColumns shows a record's machine, product or route: its name, its golden ID, its number in each source that
// has one for any record, and the number that was booked.
func partyColumns[T any](b *book, e entity, records []*T, of func(*T) (p *party, booked string)) []column[T] {
	its := func(record *T) *party {
		p, _ := of(record)
		return known(p)
	}
	return slices.Concat(
		[]column[T]{shown(e.name, func(record *T) cell { return text(its(record).Name) })},
		keyColumns(e, slices.Values(records), its),
		[]column[T]{shown(e.key+b.say(" as booked", "\n（伝票記載）"), func(record *T) cell {
			_, booked := of(record)
			return text(booked)
		})},
	)
}

// each yields the records of a list in place.
func each[T any](records []T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range records {
			if !yield(&records[i]) {
				return
			}
		}
	}
}

func keyColumns[T any](e entity, records iter.Seq[*T], its func(*T) *party) []column[T] {
	var sources []string
	for record := range records {
		for _, key := range its(record).Keys {
			if !slices.Contains(sources, key.Source) {
				sources = append(sources, key.Source)
			}
		}
	}
	slices.Sort(sources)
	columns := []column[T]{shown(e.id, func(record *T) cell { return text(its(record).ID) })}
	for _, source := range sources {
		columns = append(columns, shown(fmt.Sprintf("%s (%s)", e.key, source), func(record *T) cell {
			return text(keysIn(source, its(record)))
		}))
	}
	return columns
}

// keysIn lists a party's numbers in one source, which may hold it twice.
func keysIn(source string, p *party) (keys string) {
	for _, key := range p.Keys {
		if key.Source != source {
			continue
		}
		if keys != "" {
			keys += ", "
		}
		keys += key.Key
	}
	return keys
}

var nobody party

// known returns p, or a party with no ID, name or key where p is unknown.
func known(p *party) *party {
	if p == nil {
		return &nobody
	}
	return p
}

func ifValued(l *line, n decimal.Decimal) decimal.NullDecimal {
	return decimal.NullDecimal{Decimal: n, Valid: l.Status == writeoff.Valued}
}
