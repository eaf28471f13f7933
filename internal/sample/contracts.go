package sample

import (
	"fmt"
	"strings"
)

// A siteKind says when a site is busy, and who goes there.
type siteKind struct {
	name string
	// byHour and atWeekends weigh its machines against those of other kinds.
	byHour     [24]int
	atWeekends int
	// ages and genders are drawn from evenly.
	ages    []string
	genders string
}

const onWeekdays = 4

var siteKinds = []siteKind{
	{
		"workplace", [24]int{2, 2, 2, 2, 2, 3, 4, 7, 9, 8, 9, 7, 9, 7, 7, 9, 7, 6, 4, 3, 3, 2, 2, 2}, 1,
		strings.Fields("10-19 20-29 20-29 20-29 30-39 30-39 30-39 30-39 40-49 40-49 40-49 40-49 50-59 50-59 50-59 60-99"), "MMMFF",
	},
	{
		"public", [24]int{1, 1, 1, 1, 1, 1, 2, 3, 4, 6, 7, 8, 7, 8, 8, 7, 8, 8, 7, 6, 4, 2, 1, 1}, 6,
		strings.Fields("10-19 10-19 10-19 20-29 20-29 30-39 30-39 40-49 40-49 50-59 60-99 60-99"), "MMFFF",
	},
	{
		"outdoor", [24]int{7, 7, 7, 7, 7, 7, 7, 6, 5, 4, 4, 5, 4, 5, 5, 5, 6, 7, 8, 8, 8, 8, 8, 7}, 7,
		strings.Fields("10-19 20-29 20-29 30-39 30-39 40-49 50-59 60-99"), "MF",
	},
}

func (s *site) kind() int {
	switch {
	case s.company:
		return 0
	case strings.HasSuffix(s.name, "駐車場"), strings.HasSuffix(s.name, "公園"):
		return 2
	}
	return 1
}

// A contract says whose site a machine stands on.
type contract struct {
	owner, site, area string
	kind              int
	// crowd numbers the site's regular customers apart from other sites'.
	crowd uint64
}

// A terminal is a machine that takes payments. It is under its first contract until the changeover, and then its second.
type terminal struct {
	id, key int
	// listed says that the field service has entered its contracts.
	listed    bool
	contracts [2]*contract
}

func (w *world) term(d day) int {
	if d < w.changeover {
		return 0
	}
	return 1
}

// LargestPartner owns about a tenth of the sites of a sample that has payments.
const LargestPartner = "P000001"

const (
	// chains own many sites each. The other partners own one or a few.
	chains = 12
	// A sample of citiesFrom machines or more compares sites within a city, and a smaller one within a region.
	citiesFrom = 10_000
)

// A landlord lets sites, with dice of its own.
type landlord struct {
	dice
	machines int
	small    int
	let      map[*site]*[2]*contract
}

func (l *landlord) owner() string {
	number := 1
	switch n := l.IntN(100); {
	case n < 10:
	case n < 35:
		number = l.between(2, chains)
	case n < 50 && l.small > 0:
		number = chains + l.between(1, l.small)
	default:
		l.small++
		number = chains + l.small
	}
	return fmt.Sprintf("P%06d", number)
}

// contractsOf returns a site's contracts before and after the changeover, at which a few sites are sold.
func (l *landlord) contractsOf(s *site) *[2]*contract {
	if l.let[s] == nil {
		first := &contract{l.owner(), fmt.Sprintf("%s %s%d-%d-%d", s.name, s.town, s.chome, s.block, s.house), s.city, s.kind(), uint64(len(l.let) + 1)}
		if l.machines < citiesFrom {
			if first.area = "関東・東海"; s.route.branch.lat > 3_700_000 {
				first.area = "東北"
			}
		}
		if l.let[s] = &[2]*contract{first, first}; l.percent(3) {
			sold := *first
			sold.owner, l.let[s][1] = l.owner(), &sold
		}
	}
	return l.let[s]
}

// writeContracts writes whose site each machine stands on, under the field service's numbers, and returns the terminals.
// The machines that moved do so at the changeover.
func (w *world) writeContracts(out *folder) (terminals []terminal) {
	f := out.create("files/field/contracts_" + sheetsSaved.compact() + ".csv")
	defer f.close()
	f.sheetRow("管理番号", "開始日", "オーナーID", "契約先名", "地域", "業態")
	l := landlord{dice: newDice(w.options.Seed, 20), machines: len(w.machines), let: map[*site]*[2]*contract{}}
	starts := []string{codesStart.time().Format("2006/1/2"), w.changeover.time().Format("2006/1/2")}
	for i := range w.machines {
		m := &w.machines[i]
		t := terminal{m.id, int(m.host.key), m.field[0].key != 0, *l.contractsOf(m.site)}
		if m.oldSite != nil {
			t.contracts[0] = l.contractsOf(m.oldSite)[0]
		}
		for term, c := range t.contracts {
			if t.listed && (term == 0 || c != t.contracts[0]) {
				f.sheetRow(fieldMachineKey(m.field[0]), starts[term], c.owner, c.site, c.area, siteKinds[c.kind].name)
			}
		}
		if !m.scrapped && t.key != 0 {
			terminals = append(terminals, t)
		}
	}
	return terminals
}
