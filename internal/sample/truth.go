package sample

import "strconv"

func (w *world) writeCrosswalk(out *folder) {
	f := out.create("expected/crosswalk.csv")
	defer f.close()
	f.printf("entity,source,key,valid_from,valid_to,truth\n")
	for i := range w.machines {
		m := &w.machines[i]
		if m.host.key != 0 {
			f.printf("machine,host,%08d,,,m%d\n", m.host.key, m.id)
		}
		if m.sap.key != 0 {
			f.printf("machine,sap,%d,,,m%d\n", m.sap.key, m.id)
		}
		for _, e := range m.field {
			if e.key != 0 {
				f.printf("machine,field,%s,,,m%d\n", fieldMachineKey(e), m.id)
			}
		}
	}
	for _, p := range w.products {
		if p.hostCode != 0 {
			f.printf("product,host,%05d,%s,%s,p%d\n", p.hostCode, p.from.iso(), p.to.iso(), p.id)
		}
		if p.sapKey != 0 {
			f.printf("product,sap,%d,,,p%d\n", p.sapKey, p.id)
		}
		if p.fieldKey != 0 {
			f.printf("product,field,%s,,,p%d\n", fieldProductKey(&p), p.id)
		}
	}
	for _, r := range w.routes {
		f.printf("route,host,%d,,,r%d\n", r.hostKey(), r.id)
		f.printf("route,sap,%s,,,r%d\n", r.sapKey, r.id)
		f.printf("route,field,%s,,,r%d\n", r.field, r.id)
	}
}

// writeGoldenProducts lists the products that SAP holds, since its values are the ones that must win.
func (w *world) writeGoldenProducts(out *folder) {
	f := out.create("expected/products.csv")
	defer f.close()
	f.printf("truth,name,jan,volume_ml,temperature,units_per_case,shelf_life_days\n")
	for _, p := range w.products {
		if p.sapKey != 0 {
			f.printf("p%d,%s,%s,%d,%s,%d,%s\n", p.id, p.name(), p.jan, p.ml, p.byTemperature("cold", "hot"), p.perCase, p.finalShelfLife())
		}
	}
}

// expect lists a line that is booked today, if today is in month.
func (b *books) expect(source, id string, l line, duplicate bool) {
	if !b.today.inMonth() {
		return
	}
	product, amount, status := "", "", "unvalued"
	if l.product != nil {
		product = "p" + strconv.Itoa(l.product.id)
	}
	if duplicate {
		status = "duplicate"
	} else if l.valued {
		amount, status = strconv.Itoa(l.amount), "valued"
		b.totals[l.reason] += l.amount
	}
	b.lines++
	b.truth.printf("%s,%s,%s,%s,m%d,%s,r%d,%d,%s,%s\n",
		source, id, b.today.iso(), l.reason.name, l.machine.id, product, l.machine.site.route.id, l.quantity, amount, status)
}

func (b *books) writeTotals(out *folder, retirements int) {
	f := out.create("expected/totals-" + month + ".csv")
	defer f.close()
	f.printf("item,amount\n")
	stock := 0
	for _, r := range []*reason{expired, damaged, countLoss, countGain} {
		f.printf("%s,%d\n", r.name, b.totals[r])
		stock += b.totals[r]
	}
	f.printf("stock_total,%d\nmachine_retirements,%d\n", stock, retirements)
}
