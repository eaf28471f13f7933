package sample

import (
	"fmt"
	"strconv"
	"strings"
)

func (w *world) writeFieldSheets(out *folder) {
	create := func(name string) *file {
		return out.create("files/field/" + name + "_" + sheetsSaved.compact() + ".csv")
	}
	w.writeFieldRoutes(create("routes"))
	w.writeFieldProducts(create("products"))
	w.writeFieldMachines(create("machines"))
}

func fieldProductKey(p *product) string { return "S-" + strconv.Itoa(p.fieldKey) }
func fieldMachineKey(e entry) string    { return "V" + strconv.Itoa(int(e.key)) }

func (w *world) writeFieldRoutes(f *file) {
	defer f.close()
	f.sheetRow("ルートID", "営業所", "ルート番号")
	for _, r := range w.routes {
		f.sheetRow(r.field, r.branch.name+pick(w.dice, []string{"", "営業所"}), strconv.Itoa(r.number))
	}
}

func (w *world) writeFieldProducts(f *file) {
	defer f.close()
	f.sheetRow("商品ID", "商品名", "容量", "温度帯", "JAN")
	for _, p := range shuffled(w.dice, w.products) {
		if p.fieldKey == 0 {
			continue
		}
		volume := w.sometimesWide(50, strconv.Itoa(p.ml)+"ml")
		if w.percent(33) {
			volume = strings.TrimRight(fmt.Sprintf("0.%03d", p.ml), "0") + "L"
		}
		name := p.brand + pick(w.dice, []string{"", " ", "　", "・"}) + p.flavour
		f.sheetRow(fieldProductKey(p), name, volume, p.byTemperature("コールド", "ホット"), w.janOrBlank(p))
	}
}

// writeFieldMachines lists the second vendor's rows after the first's.
func (w *world) writeFieldMachines(f *file) {
	defer f.close()
	f.sheetRow("管理番号", "製造番号", "メーカー", "型式", "設置先名", "住所", "設置場所", "設置日", "緯度", "経度", "ルートID", "担当者電話")
	for vendor := range 2 {
		for _, m := range shuffled(w.dice, w.machines) {
			e := m.field[vendor]
			if e.key == 0 {
				continue
			}
			lat, lon := w.coordinates(m.site)
			f.sheetRow(fieldMachineKey(e), w.sometimesWide(8, w.spellSerial(m, e)), makers[m.model.maker].name, w.spellModel(m.model),
				w.spellSite(m.site), w.spellAddress(m.site), w.spellSpot(m.spot, e), w.spellDate(m.installed), lat, lon,
				m.site.route.field, fmt.Sprintf("000-0000-%04d", w.IntN(10_000)))
		}
	}
}
