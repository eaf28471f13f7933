package sample

import (
	"fmt"
	"strconv"
)

const (
	firstDocument = 4_900_000_001

	transferType, reversalType = "311", "552"
)

// document is an SAP goods movement of one item.
type document struct {
	machine      *machine
	product      *product
	bwart, grund string
	count        int
	inCases      bool
	// slip is the host's line for the same goods and reverses is the original document. Either may be zero.
	slip, reverses int
}

// bookInSAP completes a document from a write-off, writes it and returns its number.
func (b *books) bookInSAP(l line, d document) int {
	d.machine, d.product, d.grund, d.count, d.inCases = l.machine, l.product, l.reason.grund, l.count, l.inCases
	number := b.writeDocument(d)
	b.expect("sap", fmt.Sprintf("%s-%d-0001", b.date[:4], number), l, false)
	return number
}

func (b *books) writeDocument(d document) int {
	number, year := firstDocument+b.documents, b.date[:4]
	b.documents++
	unit, slip, original := "PCE", "", "\t\t"
	if d.inCases {
		unit = "CS"
	}
	if d.slip != 0 {
		slip = strconv.Itoa(d.slip)
	}
	if d.reverses != 0 {
		original = fmt.Sprintf("%s\t%d\t0001", year, d.reverses)
	}
	b.mseg.printf("%s\t%d\t0001\t%s\t%s\t%s\t%018d\t%d.000\t%s\t%018d\t%s\t%s\t%s\n",
		year, number, b.date, d.bwart, d.grund, d.product.sapKey, d.count, unit, d.machine.sap.key, d.machine.site.route.sapKey, slip, original)
	return number
}
