package sample

import "strconv"

// writeReadings writes what the filler counts in a machine before leaving it.
func (b *books) writeReadings(o *outlet) {
	for i := range o.columns {
		c := &o.columns[i]
		b.counts++
		r := append(strconv.AppendInt(b.readings.buffer.AvailableBuffer(), int64(b.counts), 10), ',')
		r = appendDigits(appendTexts(r, b.date, ","), int(o.host.key), 8)
		r = appendDigits(append(r, ','), b.products[c.product].hostCode, 5)
		r = strconv.AppendInt(append(r, ','), int64(c.stock), 10)
		r = strconv.AppendInt(append(r, ','), int64(c.capacity), 10)
		b.readings.record(appendTexts(r, ",", b.monthEnding(day(c.oldUntil)), "\n"))
	}
}

// monthEnding spells a best-before day as drinks are marked: the last of its month.
func (b *books) monthEnding(d day) string {
	if b.monthEnds[d] == "" {
		b.monthEnds[d] = d.time().AddDate(0, 0, 1-d.time().Day()).AddDate(0, 1, -1).Format("20060102")
	}
	return b.monthEnds[d]
}

// checkedOutlets bounds the machines whose columns are in the truth.
const checkedOutlets = 2000

// writeColumns writes what some machines hold after the last day, and the units a day that they will be asked for in
// the following week if its weather is normal.
func (b *books) writeColumns() {
	f := b.out.create("expected/columns.csv")
	defer f.close()
	f.printf("machine,host_machine,product,host_product,reports,stock,capacity,daily_demand\n")
	var week [7]*occasion
	for i := range week {
		week[i] = b.occasionOn(b.last+1+day(i), 0, false)
	}
	for i := 0; i < len(b.trade.outlets); i += 1 + len(b.trade.outlets)/checkedOutlets {
		o, reports := &b.trade.outlets[i], "on_visit"
		if o.online {
			reports = "daily"
		}
		for _, c := range o.columns {
			demand := 0.0
			for _, d := range week {
				demand += o.custom * d.footfall(o.habit) * float64(c.taste*d.appeal[c.product]) / 7
			}
			f.printf("m%d,%08d,p%d,%05d,%s,%d,%d,%.3f\n", o.id, o.host.key, c.product, b.products[c.product].hostCode, reports, c.stock, c.capacity, demand)
		}
	}
}
