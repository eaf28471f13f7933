package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/planning"
)

// WriteRefills writes one or more routes' plans of a day as an Excel workbook, with a sheet of one page for each.
func WriteRefills(w io.Writer, plans []*planning.Sheet, language Language) error {
	b := &rounds{Language: language, plans: plans}
	p := paper{language, b.caption(), 0, excelize.TotalRows}
	var sheets []sheet
	if len(plans) > 1 {
		sheets = b.routeTable().on(p)
	}
	for i, plan := range plans {
		sheets = append(sheets, b.page(i+1, plan))
	}
	if len(plans) == 1 {
		sheets = append(sheets, b.fillTable().on(p)...)
	}
	if slices.ContainsFunc(plans, func(plan *planning.Sheet) bool { return len(plan.Expiring) > expiriesOnPage }) {
		sheets = append(sheets, b.expiryTable().on(p)...)
	}
	return p.write(w, b.title(), plans[0].Revision, sheets)
}

// rounds lays a day's plans out in one language.
type rounds struct {
	Language
	plans []*planning.Sheet
}

func (b *rounds) title() string {
	return fmt.Sprintf(b.say("Refill plan for %s", "補充計画 %s"), b.plans[0].Day)
}

func (b *rounds) caption() string {
	h := b.plans[0].Heading
	return fmt.Sprintf(b.say("For %s  |  From sales of %s to %s  |  Saved sales are the units within %d days", "対象日：%s　販売実績：%s～%s　欠品防止は %d 日間の見込み本数"),
		h.Day, h.History.From, h.History.To, h.Horizon)
}

func (b *rounds) why(label model.Label) string { return b.say(label.English, label.Japanese) }

func expected(u refill.Units) cell { return cell{value: u.String(), format: asMeasure} }
func pieces(n int) cell            { return count(int64(n)) }

func (b *rounds) routeTable() table[planning.Sheet] {
	type plan = planning.Sheet
	figure := func(heading string, of func(*refill.Summary) cell) column[plan] {
		return summed(heading, func(p *plan) cell { return of(&cmp.Or(p.Route, &refill.Route{}).Summary) })
	}
	place := func(heading string, of func(*plan) string) column[plan] {
		return shown(heading, func(p *plan) cell {
			if p.Route == nil {
				return text("")
			}
			return text(of(p))
		})
	}
	total := &refill.Route{}
	t := table[plan]{
		name: b.say("Summary", "サマリー"), title: b.title(), leading: 1, totals: []labelled[plan]{{b.total(), plan{Route: total}}},
		columns: []column[plan]{
			place(b.say("Route", "ルート"), func(p *plan) string { return p.Names[p.ID].Called() }),
			place(b.say("Bottler", "ボトラー"), func(p *plan) string { return p.Scope.Bottler }),
			place(b.say("Branch", "営業所"), func(p *plan) string { return p.Scope.Branch }),
			figure(b.say("Machines", "自販機数"), func(s *refill.Summary) cell { return pieces(s.Forecast) }),
			figure(b.say("Stops", "訪問台数"), func(s *refill.Summary) cell { return pieces(s.Stops) }),
			figure(b.say("Sales saved", "欠品防止"), func(s *refill.Summary) cell { return expected(s.Saves) }),
			figure(b.say("Cases", "積込ケース"), func(s *refill.Summary) cell { return pieces(s.Cases) }),
			figure(b.say("Cases wanted", "必要ケース"), func(s *refill.Summary) cell { return pieces(s.Wanted) }),
			figure(b.say("Will expire", "期限切れ見込み"), func(s *refill.Summary) cell { return flagged(pieces(s.Flags)) }),
		},
	}
	for _, p := range b.plans {
		t.records = append(t.records, *p)
		total.Add(&p.Summary)
	}
	t.note = b.why(total.Lacks())
	return t
}

func (b *rounds) fillTable() table[placing] {
	plan := b.plans[0]
	t := table[placing]{
		name: b.say("Fills", "補充明細"), title: plan.Names[plan.ID].Called() + b.say(": what goes where", "　補充明細"), leading: 2,
		columns: []column[placing]{
			shown(b.say("Stop", "順位"), func(f *placing) cell { return pieces(f.stop) }),
			shown(b.say("Machine", "自販機"), func(f *placing) cell { return text(f.machine.Called()) }),
			shown(b.say("Number", "自販機番号"), func(f *placing) cell { return text(f.machine.Key) }),
			shown(b.say("Product", "商品"), func(f *placing) cell { return text(f.product.String()) }),
			shown(b.say("Fill", "補充数"), func(f *placing) cell { return pieces(f.Fill) }),
			shown(b.say("Sales saved", "欠品防止"), func(f *placing) cell { return expected(f.Saves) }),
			shown(b.say("Why", "理由"), func(f *placing) cell { return prose(b.why(f.Why())) }),
		},
	}
	for _, m := range plan.Stops() {
		for _, c := range m.Columns {
			if c.Fill > 0 {
				t.records = append(t.records, placing{c, m.Stop, plan.Names[m.ID], plan.Names[c.Product]})
			}
		}
	}
	return t
}

type placing struct {
	refill.Column
	stop             int
	machine, product planning.Name
}

type expiry struct {
	refill.Expiry
	route, machine, product planning.Name
}

func (b *rounds) expiryTable() table[expiry] {
	t := table[expiry]{
		name: b.say("Will expire", "期限切れ見込み"), title: b.say("Stock that will expire before it sells", "期限切れ見込みの在庫"), leading: 2,
		columns: []column[expiry]{
			shown(b.say("Route", "ルート"), func(e *expiry) cell { return text(e.route.Called()) }),
			shown(b.say("Machine", "自販機"), func(e *expiry) cell { return text(e.machine.Called()) }),
			shown(b.say("Number", "自販機番号"), func(e *expiry) cell { return text(e.machine.Key) }),
			shown(b.say("Product", "商品"), func(e *expiry) cell { return text(e.product.String()) }),
			shown(b.say("Best before", "賞味期限"), func(e *expiry) cell { return date(e.BestBefore) }),
			shown(b.say("In stock", "在庫"), func(e *expiry) cell { return expected(e.Stock) }),
			shown(b.say("Left unsold", "残る見込み"), func(e *expiry) cell { return expected(e.Unsold) }),
		},
	}
	for _, plan := range b.plans {
		for _, e := range plan.Expiring {
			t.records = append(t.records, expiry{e, plan.Names[plan.ID], plan.Names[e.Machine], plan.Names[e.Product]})
		}
	}
	return t
}

// A routePage is what a filler takes along.
type routePage struct {
	sheet
	lines []row
}

const (
	expiriesOnPage = 5
	// A page's rows are lower than a table's, so that it prints larger.
	closeRow = 14
)

func (p *routePage) add(height int, cells ...cell) { p.lines = append(p.lines, row{cells, height}) }

func (p *routePage) section(name string, headings ...cell) {
	p.add(gapHeight)
	p.add(rowHeight, text(name).in(section))
	p.add(rowHeight, dressed(heading, headings)...)
}

// explain adds a row of four cells, and some prose across the last three.
func (p *routePage) explain(why string, cells ...cell) {
	room := sum(p.widths[4:])
	lines := max((textWidth(why)+room-1)/room, strings.Count(cells[0].value, "\n")+1)
	p.add(2+lines*(closeRow-1), append(cells, prose(why), text(""), text(""))...)
	p.spans = append(p.spans, span{len(p.lines), 5})
}

// sheetName keeps to the characters and the length that Excel allows. The number makes it unlike any other.
func sheetName(n int, name string) string {
	const longest = 12
	runes := slices.DeleteFunc([]rune(name), func(r rune) bool { return r < ' ' || strings.ContainsRune(`:\/?*[]'`, r) })
	return strings.TrimSpace(strconv.Itoa(n) + " " + string(runes[:min(len(runes), longest)]))
}

func (b *rounds) page(n int, plan *planning.Sheet) sheet {
	name, over := plan.Names[plan.ID].Called(), func(heading string) cell { return text(heading).in(figureHeading) }
	p := &routePage{sheet: sheet{name: sheetName(n, name), widths: []int{42, 10, 8, 8, 41, 8, 8}}}
	p.add(titleHeight, text(name).in(title))
	p.add(closeRow, text(b.caption()).in(caption))
	if lacks := b.why(plan.Lacks()); lacks != "" {
		p.add(2*closeRow, prose(lacks).in(warning))
		p.spans = append(p.spans, span{len(p.lines), 1})
	}

	p.section(fmt.Sprintf(b.say("Visit %d of %d machines, to save %s sales", "訪問：%[2]d 台中 %[1]d 台（欠品防止 %[3]s 本）"), plan.Summary.Stops, plan.Forecast, plan.Saves),
		text(b.say("Machine", "自販機")), text(b.say("Number", "番号")), over(b.say("Saves", "効果")), over(b.say("Fill", "補充")), text(b.say("Why", "理由")), text(""), text(""))
	for _, m := range plan.Stops() {
		machine := plan.Names[m.ID]
		p.explain(b.why(m.Why(plan.Horizon)), prose(fmt.Sprintf("%d. %s\n%s", m.Stop, machine.Called(), machine.Detail())), text(machine.Key), expected(m.Saves), pieces(m.Fill))
	}

	headings := []cell{text(b.say("Product", "商品")), over(b.say("Cases", "ケース")), over(b.say("Units", "本数"))}
	p.section(fmt.Sprintf(b.say("Load %d cases; the truck takes %d, and %d would fill every stop", "積込：%d ケース（積載量 %d、必要数 %d）"), plan.Cases, plan.Truck, plan.Wanted),
		slices.Concat(headings, []cell{text("")}, headings)...)
	load := func(i int) []cell {
		if i >= len(plan.Load) {
			return nil
		}
		l := plan.Load[i]
		cases := pieces(l.Cases)
		if l.Assumed {
			cases = cases.in(warning)
		}
		return []cell{text(plan.Names[l.Product].String()), cases, pieces(l.Units)}
	}
	for i, half := 0, (len(plan.Load)+1)/2; i < half; i++ {
		p.add(closeRow, slices.Concat(load(i), []cell{text("")}, load(half+i))...)
	}
	if slices.ContainsFunc(plan.Load, func(l refill.Load) bool { return l.Assumed }) {
		p.add(closeRow, text(b.say("A marked product has no case size, so the commonest was taken.", "色付きの商品は入数が不明のため、最も多い入数で計算しています。")).in(caption))
	}

	if first := plan.Expiring[:min(len(plan.Expiring), expiriesOnPage)]; len(first) > 0 {
		p.section(fmt.Sprintf(b.say("Will expire before it sells: the first %d of %d", "期限切れ見込み：%[2]d 件中 %[1]d 件"), len(first), len(plan.Expiring)),
			text(b.say("Machine", "自販機")), text(b.say("Number", "番号")), over(b.say("Stock", "在庫")), over(b.say("Left", "残り")), text(b.say("Best before", "賞味期限")), text(""), text(""))
		for _, e := range first {
			machine := plan.Names[e.Machine]
			p.explain(e.BestBefore.String()+"  "+plan.Names[e.Product].String(), text(machine.Called()), text(machine.Key), expected(e.Stock), expected(e.Unsold))
		}
	}
	p.rows, p.length = slices.Values(p.lines), len(p.lines)
	return p.sheet
}
