package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

var indicatorsTab = &tab{path: Prefix + "indicators", name: named("Site indicators", "設置先レポート"), open: (*hub.View).SeesIndicators}

func init() {
	addSection(&section{order: 58, name: indicatorsTab.name, icon: "M4 20h16M7 20v-7m5 7V5m5 15V10", tabs: []*tab{indicatorsTab}},
		route{path: indicatorsTab.path, tab: indicatorsTab, show: showIndicators})
}

// A statement is what a partner's page shows. Month is nil if the one that is wanted has not been released, and group if
// the partner had no payment in it.
type statement struct {
	partner, wanted string
	months          []hub.PartnerMonth
	month           *hub.PartnerMonth
	group           *hub.PartnerGroup
	sites           hub.SitePage
}

func showIndicators(p *page) (templ.Component, error) {
	if p.view.Partner() == "" && p.query("partner") == "" {
		return p.indicatorsPage(statement{}), nil
	}
	in, err := p.view.Indicators(p.query("partner"))
	if err != nil {
		return nil, err
	}
	s := statement{partner: in.Partner, wanted: p.query("month")}
	if s.months, err = in.Months(); err != nil {
		return nil, err
	}
	if s.wanted == "" && len(s.months) > 0 {
		s.wanted = s.months[0].Month
	}
	if _, err := model.ParseMonth(s.wanted); s.wanted == "" || err == nil && !in.Released(s.wanted) {
		return p.indicatorsPage(s), nil
	}
	month, err := in.Month(s.wanted)
	if s.month = &month; err != nil || len(month.Groups) == 0 {
		return p.indicatorsPage(s), err
	}
	// A group that was chosen in another month may have had no payment in this one.
	id := month.Groups[max(0, slices.IndexFunc(month.Groups, func(g hub.SiteGroup) bool { return g.ID == p.query("group") }))].ID
	group, err1 := in.Group(s.wanted, id)
	sites, err2 := in.Sites(s.wanted, id, p.offset(), pageSize)
	s.group, s.sites = &group, sites
	return p.indicatorsPage(s), cmp.Or(err1, err2)
}

func firstDayOf(month string) model.Date {
	days, _ := model.ParseMonth(month) // The hub has read it.
	return days.From
}

// awaited returns the first day of the month that follows the latest released one.
func (s statement) awaited() model.Date {
	return model.MonthOf(firstDayOf(s.months[0].Month)).To.AddDays(1)
}

func currencyOf(e hub.Edition) currency { return currency{e.Currency, e.Places} }

func (c currency) sales(t indicator.Trade) string { return c.money(t.Amount(c.decimals)) }

func (c currency) ticket(t indicator.Trade) string {
	return currency{c.code, c.decimals + 1}.average(t.Ticket(c.decimals))
}

func (c currency) perMachine(t indicator.Trade) string { return c.average(t.PerMachine(c.decimals)) }

func (c currency) average(amount *decimal.Decimal) string {
	if amount == nil {
		return nothing
	}
	return c.money(*amount)
}

func (l language) withheld() string { return l.T("Withheld", "非公開") }

// unlessWithheld writes a figure that may be withheld.
func unlessWithheld[T any](l language, figure *T, write func(T) string) string {
	if figure == nil {
		return l.withheld()
	}
	return write(*figure)
}

func (p *page) groupName(g hub.SiteGroup) string {
	var names []string
	for _, value := range g.Values {
		names = append(names, p.valueName(value))
	}
	return strings.Join(names, " / ")
}

// valueName returns a text of the data's own, unless the configuration has a label for it.
func (p *page) valueName(value string) string {
	if value == indicator.Unknown {
		return p.T("Unknown", "不明")
	}
	label := p.view.Label(value)
	return cmp.Or(p.either(label.English, label.Japanese), label.English, value)
}

func (p *page) monthMarks(s statement) (marks []mark) {
	for _, m := range slices.Backward(s.months) {
		label := firstDayOf(m.Month).In(time.UTC).Format(p.either("Jan ’06", "06年1月"))
		marks = append(marks, mark{label, currencyOf(m.Edition).sales(m.Total), float64(m.Total.Sales), plain, p.here("month", m.Month, "offset", "")})
		if m.Month == s.wanted {
			marks[len(marks)-1].tone = busy
		}
	}
	return marks
}

var indicatorKeys = glossary{
	"mon": {"Mon", "月", plain}, "tue": {"Tue", "火", plain}, "wed": {"Wed", "水", plain}, "thu": {"Thu", "木", plain},
	"fri": {"Fri", "金", plain}, "sat": {"Sat", "土", plain}, "sun": {"Sun", "日", plain},
	"new": {"New", "新規", plain}, "returning": {"Returning", "リピーター", plain},
}

func (p *page) keyName(key string) string {
	if key == indicator.Unknown {
		return p.valueName(key)
	}
	return p.word(indicatorKeys, key)
}

// A portion is one side's part of its own total, so that one site can stand beside a thousand.
type portion struct {
	shown bool
	// size only draws it.
	size        float64
	share, text string
}

// A duo is a partner's portion and then its group's.
type duo struct {
	label string
	sides [2]portion
}

func duosOf[T any](l language, pairs []indicator.Pair[T], name func(string) string, totals [2]*T, size func(T) int64, write func(T) string) (duos []duo) {
	for _, pair := range pairs {
		d := duo{label: name(pair.Key)}
		for i, figure := range []*T{pair.Own, pair.Comparable} {
			if d.sides[i] = (portion{share: l.withheld(), text: l.withheld()}); figure != nil && totals[i] != nil {
				part, all := max(size(*figure), 0), max(size(*totals[i]), 1)
				d.sides[i] = portion{true, float64(part) / float64(all), share(part, all), write(*figure)}
			}
		}
		duos = append(duos, d)
	}
	return duos
}

func (p *page) tradeDuos(g *hub.PartnerGroup, pairs []indicator.Pair[indicator.Trade], name func(string) string) []duo {
	return duosOf(p.language, pairs, name, [2]*indicator.Trade{&g.Own, g.Comparable}, func(t indicator.Trade) int64 { return t.Sales },
		func(t indicator.Trade) string {
			return p.T("%s in %s sales", "%s（%s件）", currencyOf(g.Edition).sales(t), count(t.Count))
		})
}

func (p *page) cardDuos(g *hub.PartnerGroup, pairs []indicator.Pair[int64], name func(string) string) []duo {
	return duosOf(p.language, pairs, name, [2]*int64{g.Tables.Own.Cards, g.Tables.Comparable.Cards}, func(n int64) int64 { return n },
		func(n int64) string { return p.T("%s cards", "%s枚", count(n)) })
}

// tallest returns the size that fills a chart, which is zero if nothing is shown.
func tallest(duos []duo) (most float64) {
	for _, d := range duos {
		most = max(most, d.sides[0].size, d.sides[1].size)
	}
	return most
}

func (l language) describe(d duo) string {
	return l.T("%s. Yours: %s. Comparable: %s.", "%s　貴社: %s　同条件: %s", d.label, d.sides[0].text, d.sides[1].text)
}

var sideClasses = [2]string{"own", "comparable"}
