package console

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	tags "golang.org/x/text/language"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A language is one in which the console speaks.
type language string

const (
	english  language = "en"
	japanese language = "ja"

	languageCookie = "language"
)

var spoken = tags.NewMatcher([]tags.Tag{tags.English, tags.Japanese})

// chooseLanguage goes by the parameter lang, which it remembers, and else by the browser's preference.
func (p *page) chooseLanguage() language {
	_, i := tags.MatchStrings(spoken, p.query("lang"), cookieOf(p.c.Request, languageCookie), p.c.GetHeader("Accept-Language"))
	chosen := []language{english, japanese}[i]
	if p.query("lang") != "" {
		p.setCookie(languageCookie, string(chosen), 365*24*60*60)
	}
	return chosen
}

// T returns a text in the language, with arguments as for fmt.Sprintf.
func (l language) T(en, ja string, args ...any) string {
	text := l.either(en, ja)
	if len(args) == 0 {
		return text
	}
	return fmt.Sprintf(text, args...)
}

func (l language) either(en, ja string) string {
	if l == japanese {
		return ja
	}
	return en
}

// named returns a text for when the language is known.
func named(en, ja string) func(language) string {
	return func(l language) string { return l.either(en, ja) }
}

// called returns a label of the configuration's, or else the name in words.
func (l language) called(label model.Label, name string) string {
	first, size := utf8.DecodeRuneInString(name)
	if size > 0 {
		name = string(unicode.ToUpper(first)) + strings.ReplaceAll(name[size:], "_", " ")
	}
	return cmp.Or(l.either(label.English, label.Japanese), label.English, name)
}

// label returns what people call an entity, an attribute or a source.
func (p *page) label(name string) string {
	if name == model.Steward {
		return p.T("Steward", "スチュワード")
	}
	return p.called(p.view.Label(name), name)
}

// grouped puts commas in a decimal number's whole part, and changes no digit.
func grouped(number string) string {
	unsigned, negative := strings.CutPrefix(number, "-")
	integer, _, _ := strings.Cut(unsigned, ".")
	for end := len(integer) - 3; end > 0; end -= 3 {
		unsigned = unsigned[:end] + "," + unsigned[end:]
	}
	if negative {
		return "-" + unsigned
	}
	return unsigned
}

func count[N ~int | ~int64](n N) string { return grouped(digits(n)) }

// A currency says how a report's amounts are written.
type currency struct {
	code     string
	decimals int32
}

// money pads an amount to the currency's places, and never rounds it.
func (c currency) money(amount decimal.Decimal) string {
	text := amount.Abs().String()
	if amount.Equal(amount.Truncate(c.decimals)) {
		text = amount.Abs().StringFixed(c.decimals)
	}
	if text = grouped(text); c.code == "JPY" {
		text = "¥" + text
	} else if c.code != "" {
		text = c.code + "\u00a0" + text
	}
	if amount.IsNegative() {
		return "-" + text
	}
	return text
}

// change is money with its sign.
func (c currency) change(amount decimal.Decimal) string {
	if amount.IsPositive() {
		return "+" + c.money(amount)
	}
	return c.money(amount)
}

// share rounds down, so that only all is 100%.
func share[N ~int | ~int64](part, all N) string {
	tenths := int64(part) * 1000 / max(int64(all), 1)
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}

func size(bytes int64) string {
	if bytes < 10<<20 {
		return count((bytes+1023)>>10) + "\u00a0KB"
	}
	return count(bytes>>20) + "\u00a0MB"
}

// nothing stands where there is no value.
const nothing = "–"

func (l language) date(day model.Date) string {
	if day == 0 {
		return nothing
	}
	return day.In(time.UTC).Format(l.either("2 Jan 2006", "2006/01/02"))
}

func (l language) shortDate(day model.Date) string {
	return day.In(time.UTC).Format(l.either("2 Jan", "1/2"))
}

func (l language) month(day model.Date) string {
	return day.In(time.UTC).Format(l.either("January 2006", "2006年1月"))
}

// days writes a period, either of whose ends may be open.
func (l language) days(period model.Period) string {
	switch open := period.To == 0 || period.To == model.LastDate; {
	case period.From <= model.FirstDate && open:
		return l.T("Always", "期限なし")
	case period.From <= model.FirstDate:
		return l.T("Until %s", "%s まで", l.date(period.To))
	case open:
		return l.T("From %s", "%s から", l.date(period.From))
	}
	return l.T("%s to %s", "%s から %s まで", l.date(period.From), l.date(period.To))
}

// time writes a moment in the hub's time zone.
func (p *page) time(at time.Time) string {
	if at.IsZero() {
		return nothing
	}
	return at.In(p.view.Zone()).Format(p.either("2 Jan 2006 15:04", "2006/01/02 15:04"))
}

func (l language) duration(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return l.T("%d s", "%d秒", int(d.Seconds()))
	case d < 2*time.Hour:
		return l.T("%d min", "%d分", int(d.Minutes()))
	}
	return l.T("%d h", "%d時間", int(d.Hours()))
}
