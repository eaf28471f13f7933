package sample

import (
	"slices"
	"strings"
)

const (
	shortestLineup, longestLineup = 4, 8
	// One machine in restocked has another line-up from the changeover.
	restocked = 3
)

// lineup holds the IDs of products that the field service knows.
type lineup struct {
	products [longestLineup]uint16
	length   uint8
}

func (l *lineup) offer(p *product) {
	if l.length < longestLineup && p.fieldKey != 0 && !slices.Contains(l.products[:l.length], uint16(p.id)) {
		l.products[l.length] = uint16(p.id)
		l.length++
	}
}

// noteSale puts a product in the machine's line-up of today, while that has room.
func (b *books) noteSale(m *machine, p *product) {
	period := 0
	if m.id%restocked == 0 && b.today >= b.changeover {
		period = 1
	}
	b.lineups[m.id][period].offer(p)
}

// writeLineups tops up short line-ups with dice of its own, so that no other file depends on it.
func (b *books) writeLineups() {
	f := b.out.create("files/field/lineups_" + sheetsSaved.compact() + ".csv")
	defer f.close()
	f.sheetRow("管理番号", "開始日", "商品ID")
	own := newDice(b.options.Seed, 1)
	known := where(b.products, func(p *product) bool { return p.fieldKey != 0 })
	for i := range b.machines {
		m, starts := &b.machines[i], []day{yearStart, b.changeover}
		if m.field[0].key == 0 {
			continue
		}
		if m.id%restocked != 0 {
			starts = starts[:1]
		}
		for period, start := range starts {
			l := &b.lineups[m.id][period]
			for int(l.length) < min(shortestLineup, len(known)) {
				l.offer(pick(own, known))
			}
			keys := make([]string, l.length)
			for n := range keys {
				keys[n] = fieldProductKey(&b.products[l.products[n]])
			}
			f.sheetRow(fieldMachineKey(m.field[0]), start.time().Format("2006/1/2"), strings.Join(keys, ";"))
		}
	}
}
