package sample

import (
	"bytes"
	"fmt"
	"strconv"
)

func (d *folder) createSAP(name string, extracted day, extension string) *file {
	return d.create("files/sap/" + name + "_" + extracted.compact() + extension)
}

func (w *world) writeSAPMasters(out *folder) {
	w.writeSAPRoutes(out.createSAP("ROUTES", mastersExtracted, ".csv"))
	w.writeMaterials(out.createSAP("MATMAS", mastersExtracted, ".xml"))
	w.writeMaterialDeltas(out.createSAP("MATMAS", deltasSent, ".txt"))
	w.writeCosts(out.createSAP("COSTS", costsExtracted, ".csv"))
	w.writeEquipment(out.createSAP("ZVMMAS", mastersExtracted, ".xml"))
}

func (w *world) writeSAPRoutes(f *file) {
	defer f.close()
	f.printf("ROUTE,WERKS,SEQNO,BEZEI\n")
	for _, r := range w.routes {
		f.printf("%s,%s,%04d,%s\n", r.sapKey, r.branch.plant, r.number, r.name())
	}
}

func (w *world) writeCosts(f *file) {
	defer f.close()
	f.printf("MATNR,DATAB,STPRS,PEINH,WAERS\n")
	for _, p := range w.products {
		for _, c := range p.costs {
			f.printf("%018d,%s,%d,%d,JPY\n", p.sapKey, c.from.compact(), c.yen, c.units)
		}
	}
}

// packet is a file of XML IDocs. No value in a sample needs escaping.
type packet struct {
	*file
	idocType, messageType string
	number                int
}

func newPacket(f *file, idocType, messageType string, firstNumber int) *packet {
	f.printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s>\n", idocType)
	return &packet{f, idocType, messageType, firstNumber}
}

func (p *packet) startIDoc() {
	p.printf(`<IDOC BEGIN="1"><EDI_DC40 SEGMENT="1"><TABNAM>EDI_DC40</TABNAM><MANDT>100</MANDT><DOCNUM>%016d</DOCNUM>`+
		`<DOCREL>750</DOCREL><DIRECT>1</DIRECT><IDOCTYP>%s</IDOCTYP><MESTYP>%s</MESTYP><SNDPOR>SAPPRD</SNDPOR>`+
		`<SNDPRT>LS</SNDPRT><SNDPRN>PRDCLNT100</SNDPRN><RCVPRT>LS</RCVPRT><RCVPRN>MDMHUB</RCVPRN>`+
		`<CREDAT>%s</CREDAT><CRETIM>020000</CRETIM></EDI_DC40>`, p.number, p.idocType, p.messageType, mastersExtracted.compact())
	p.number++
}

// startSegment takes names and values in turn, and leaves out empty fields as SAP does.
func (p *packet) startSegment(name string, fields ...string) {
	p.printf(`<%s SEGMENT="1"><MSGFN>005</MSGFN>`, name)
	for ; len(fields) > 0; fields = fields[2:] {
		if fields[1] != "" {
			p.record(append(p.buffer.AvailableBuffer(), "<"+fields[0]+">"+fields[1]+"</"+fields[0]+">"...))
		}
	}
}

func (p *packet) segment(name string, fields ...string) {
	p.startSegment(name, fields...)
	p.printf("</%s>", name)
}

func (p *packet) endIDoc(topSegment string) {
	p.printf("</%s></IDOC>\n", topSegment)
}

func (p *packet) end() {
	p.printf("</%s>\n", p.idocType)
	p.close()
}

func alpha(key int) string { return fmt.Sprintf("%018d", key) }

func (w *world) writeMaterials(f *file) {
	x := newPacket(f, "MATMAS05", "MATMAS", 1000)
	defer x.end()
	for _, p := range shuffled(w.dice, w.products) {
		if p.sapKey == 0 {
			continue
		}
		volume, unit := fmt.Sprintf("%d.000", p.ml), "MLT"
		if w.percent(40) {
			volume, unit = fmt.Sprintf("0.%03d", p.ml), "LTR"
		}
		x.startIDoc()
		x.startSegment("E1MARAM", "MATNR", alpha(p.sapKey), "MTART", "FERT", "MEINS", "PCE", "VOLUM", volume, "VOLEH", unit,
			"TEMPB", p.byTemperature("01", "02"), "EAN11", p.jan, "MHDHB", strconv.Itoa(p.shelfLife))
		x.segment("E1MAKTM", "SPRAS", "J", "MAKTX", p.name(), "SPRAS_ISO", "JA")
		x.segment("E1MARMM", "MEINH", "PCE", "UMREZ", "1", "UMREN", "1")
		x.segment("E1MARMM", "MEINH", "CS", "UMREZ", strconv.Itoa(p.perCase), "UMREN", "1")
		x.endIDoc("E1MARAM")
	}
}

func (w *world) writeEquipment(f *file) {
	x := newPacket(f, "ZVMMAS01", "ZVMMAS", 2_000_000)
	defer x.end()
	for _, m := range shuffled(w.dice, w.machines) {
		if m.sap.key == 0 {
			continue
		}
		hostNumber := ""
		if m.host.key != 0 && w.percent(33) {
			hostNumber = strconv.Itoa(int(m.host.key))
		}
		lat, lon := w.coordinates(m.site)
		x.startIDoc()
		x.startSegment("Z1VMHDR", "EQUNR", alpha(int(m.sap.key)), "INVNR", hostNumber, "HERST", makers[m.model.maker].name,
			"TYPBZ", w.spellModel(m.model), "SERGE", w.spellSerial(m, m.sap), "INBDT", w.installedOrZeros(m),
			"ANSWT", strconv.Itoa(m.cost), "WAERS", "JPY")
		x.segment("Z1VMLOC", "NAME1", w.spellSite(m.site), "ADDRESS", w.spellAddress(m.site), "SPOT", w.spellSpot(m.spot, m.sap),
			"LAT", lat, "LON", lon, "ROUTE", m.site.route.sapKey)
		x.endIDoc("Z1VMHDR")
	}
}

// flatField is a value at its offset in a flat IDoc's record.
type flatField struct {
	offset int
	value  string
}

func (f *file) flatRecord(length int, fields []flatField) {
	record := bytes.Repeat([]byte(" "), length)
	for _, field := range fields {
		copy(record[field.offset:], field.value)
	}
	f.printf("%s\r\n", record)
}

// writeMaterialDeltas changes, clears or keeps a shelf life. The other fields say "keep", and no other segment is sent.
func (w *world) writeMaterialDeltas(f *file) {
	defer f.close()
	const data = 63
	const mtart, meins, volum, voleh, tempb, ean11, mhdhb = data + 77, data + 109, data + 282, data + 296, data + 303, data + 363, data + 526
	for _, p := range w.products {
		if !p.hasDelta {
			continue
		}
		clientAndNumber := fmt.Sprintf("100%016d", 900_000+p.id)
		f.flatRecord(524, []flatField{
			{0, "EDI_DC40_U"}, {10, clientAndNumber}, {29, "750"}, {35, "1"}, {39, "MATMAS05"}, {99, "MATMAS"},
			{148, "SAPPRD"}, {158, "LS"}, {162, "PRDCLNT100"}, {273, "LS"}, {277, "MDMHUB"}, {378, deltasSent.compact() + "093000"},
		})
		f.flatRecord(mhdhb+len(p.delta), []flatField{
			{0, "E2MARAM009"}, {30, clientAndNumber}, {49, "000001"}, {55, "000000"}, {61, "02"}, {data, "004"}, {data + 3, alpha(p.sapKey)},
			{mtart, noData}, {meins, noData}, {volum, noData}, {voleh, noData}, {tempb, noData}, {ean11, noData}, {mhdhb, p.delta},
		})
	}
}

// writeRetirements returns the loss on the machines scrapped in month, of which there is always one.
func (w *world) writeRetirements(out *folder) (loss int) {
	f := out.createSAP("RETIRE", w.last, ".csv")
	defer f.close()
	f.printf("EQUNR,BZDAT,ANSWT,NAFAV,ERLBT\n")
	on := day(0)
	for i := range w.machines {
		m := &w.machines[i]
		if !m.scrapped {
			continue
		}
		depreciation, proceeds := m.cost-1, 0
		if on == 0 || w.percent(70) {
			depreciation, proceeds = w.between(m.cost/2, m.cost-10_000), pick(w.dice, []int{0, 0, 3000, 8000})
		}
		f.printf("%018d,%s,%d,%d-,%d\n", m.sap.key, on.compact(), m.cost, depreciation, proceeds)
		if on.inMonth() {
			loss += m.cost - depreciation - proceeds
		}
		on = day(w.between(int(w.first), int(w.last)))
	}
	return loss
}
