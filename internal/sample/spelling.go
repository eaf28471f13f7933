package sample

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

var (
	oldKanji  = strings.NewReplacer("高", "髙", "崎", "﨑", "浜", "濱", "辺", "邊", "沢", "澤", "斎", "齋", "広", "廣", "桜", "櫻", "国", "國")
	largeKana = strings.NewReplacer("ァ", "ア", "ィ", "イ", "ェ", "エ", "ォ", "オ", "ッ", "ツ", "ャ", "ヤ", "ュ", "ユ", "ョ", "ヨ", "ー", "-")

	kanjiDigits  = []rune("〇一二三四五六七八九")
	legalForms   = []string{"株式会社%s", "株式会社 %s", "%s株式会社", "(株)%s", "（株） %s", "%s(株)", "㈱%s", "%s㈱"}
	placeholders = []string{"", "", "", "0000000", "-", "UNKNOWN"}
)

func (d dice) sometimesWide(percent int, s string) string {
	if d.percent(percent) {
		return width.Widen.String(s)
	}
	return s
}

func (d dice) spellModel(m model) string {
	if d.percent(15) {
		return makers[m.maker].modelLetter + "-" + modelNumbers[m.number]
	}
	return m.String()
}

func (d dice) spellSerial(m *machine, e entry) string {
	if e.serial == placeholder {
		return pick(d, placeholders)
	}
	prefix, digits := makers[m.model.maker].serialPrefix, fmt.Sprintf("%07d", e.serial)
	switch n := d.IntN(100); {
	case n < 24:
		return prefix + "-" + digits
	case n < 31:
		return prefix + " " + digits[:3] + "-" + digits[3:]
	case n < 36:
		return strings.ToLower(prefix) + digits
	case n < 40:
		return prefix + strings.ReplaceAll(digits, "0", "O")
	}
	return prefix + digits
}

func (d dice) spellSite(s *site) string {
	name := s.name
	if d.percent(15) {
		name = oldKanji.Replace(name)
	}
	if s.company && d.percent(85) {
		name = fmt.Sprintf(pick(d, legalForms), name)
	}
	switch n := d.IntN(100); {
	case n < 6:
		return name + " 様"
	case n < 9:
		return name + " 本館"
	}
	return name
}

// spellAddress stays within the host's forty characters up to the building, so the host cuts only that.
func (d dice) spellAddress(s *site) string {
	address := s.city + s.town
	if d.percent(30) {
		address = strings.ReplaceAll(address, "ヶ", "ケ")
	}
	if d.percent(75) {
		address = s.route.branch.prefecture + address
	}
	chome, block, house := strconv.Itoa(s.chome), strconv.Itoa(s.block), strconv.Itoa(s.house)
	switch d.IntN(7) {
	case 0:
		address += string(kanjiDigits[s.chome]) + "丁目" + block + "番" + house + "号"
	case 1:
		address += chome + "丁目" + block + "番地" + house
	case 2:
		address += chome + "丁目" + block + "-" + house
	case 3, 4:
		address += chome + "-" + block + "-" + house
	default:
		dash := pick(d, []string{"－", "ー", "―", "‐"})
		address += width.Widen.String(chome + dash + block + dash + house)
	}
	if d.percent(12) {
		address += " " + s.building
	}
	return address
}

func (d dice) spellSpot(s spot, e entry) string {
	if e.noSpot {
		return ""
	}
	return d.sometimesWide(30, strconv.Itoa(s.floor)+pick(d, []string{"F", "F ", "階"})) + places[s.place]
}

func (d dice) spellDate(on day) string {
	t := on.time()
	switch n := d.IntN(100); {
	case n < 15:
		return ""
	case n < 25:
		return t.Format("2006年1月2日")
	case n >= 32:
		return t.Format("2006/1/2")
	case t.Before(time.Date(2019, time.May, 1, 0, 0, 0, 0, time.UTC)):
		return fmt.Sprintf("H%d.%d.%d", t.Year()-1988, t.Month(), t.Day())
	}
	return fmt.Sprintf("R%d.%d.%d", t.Year()-2018, t.Month(), t.Day())
}

// installedOrZeros is the date as the host and SAP hold it, where zeros mean unknown.
func (d dice) installedOrZeros(m *machine) string {
	if d.percent(15) {
		return "00000000"
	}
	return m.installed.compact()
}

// janOrBlank is the JAN as the host and the field service hold it.
func (d dice) janOrBlank(p *product) string {
	if d.percent(30) {
		return ""
	}
	return p.jan
}

// hostKana is half-width, with no small kana and a hyphen for the long vowel.
func hostKana(name string) string {
	return width.Narrow.String(norm.NFD.String(largeKana.Replace(name)))
}

// coordinates are a few metres off, or missing.
func (d dice) coordinates(s *site) (lat, lon string) {
	if d.percent(20) {
		return "", ""
	}
	degrees := func(n int) string {
		n += d.between(-15, 15)
		return fmt.Sprintf("%d.%05d", n/100_000, n%100_000)
	}
	return degrees(s.lat), degrees(s.lon)
}
