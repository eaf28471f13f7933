package feed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/feed"
)

const materials = `format: {idoc: {type: MATMAS}}, key: E1MARAM.MATNR, retire_when: [{field: E1MARAM.LVORM, is: X}], map: {
	name: "E1MAKTM[J].MAKTX", since: E1MARAM.ERSDA, price: "E1MBEWM[1000].STPRS", parent: "E1MARCM[1000].E1MARDM[0001].LGPBE",
	size: {field: E1MARAM.VOLUM, times: {field: E1MARAM.VOLEH, through: millilitres}}}`

// idoc returns a MATMAS made at an hour of 1 March. Each word of content is a field as NAME=VALUE, a segment's start
// as its type, or a segment's end as a full stop.
func idoc(hour, number int, content string) string {
	text := fmt.Sprintf("<MATMAS05><IDOC><EDI_DC40><DOCNUM>%016d</DOCNUM><IDOCTYP>MATMAS05</IDOCTYP>"+
		"<CREDAT>20260301</CREDAT><CRETIM>%02d0000</CRETIM></EDI_DC40>", number, hour)
	var open []string
	for word := range strings.FieldsSeq("E1MARAM " + content + " .") {
		if name, value, isField := strings.Cut(word, "="); isField {
			text += fmt.Sprintf("<%s>%s</%[1]s>", name, value)
		} else if word == "." {
			text, open = text+"</"+open[len(open)-1]+">", open[:len(open)-1]
		} else {
			text, open = text+"<"+word+` SEGMENT="1">`, append(open, word)
		}
	}
	return text + "</IDOC></MATMAS05>"
}

func TestIDocDeltasInAnyOrderOfArrival(t *testing.T) {
	const (
		keep = "MATNR=7 ERSDA=/ VOLUM=/ VOLEH=/ "
		base = "MATNR=7 ERSDA=20200401 VOLUM=0.500 VOLEH=L E1MAKTM SPRAS=E MAKTX=tea . E1MAKTM SPRAS=J MAKTX=茶 . " +
			"E1MARCM WERKS=1000 E1MARDM LGORT=0001 LGPBE=B1 . ."
		whole = "7 name=茶 parent=erp:B1 since=2020-04-01 size=500"
	)
	for name, c := range map[string]struct {
		deltas []string
		want   string
	}{
		"slashes keep":               {[]string{keep + "E1MAKTM SPRAS=J MAKTX=/ ."}, whole},
		"another key's segment":      {[]string{keep + "E1MAKTM SPRAS=E MAKTX=green ."}, whole},
		"the same key's segment":     {[]string{keep + "E1MAKTM SPRAS_ISO=JA MAKTX=緑茶 ."}, "7 name=緑茶 parent=erp:B1 since=2020-04-01 size=500"},
		"blank and absent clear":     {[]string{"MATNR=7 ERSDA= E1MAKTM SPRAS=J ."}, "7 parent=erp:B1"},
		"a number meets its unit":    {[]string{"MATNR=7 ERSDA=/ VOLUM=1.500 VOLEH=/"}, "7 … size=1500"},
		"a unit meets its number":    {[]string{"MATNR=7 ERSDA=/ VOLUM=/ VOLEH=ml"}, "7 … size=0.5"},
		"an unknown unit":            {[]string{"MATNR=7 ERSDA=/ VOLUM=/ VOLEH=GAL"}, whole + ` | IDoc 1, E1MARAM.VOLEH: "GAL" is not in…`},
		"the last of two wins":       {[]string{keep + "E1MAKTM SPRAS=J MAKTX=a .", keep + "E1MAKTM SPRAS=J MAKTX=b ."}, "7 name=b …"},
		"a deleted segment":          {[]string{keep + "E1MAKTM MSGFN=003 SPRAS=J MAKTX=茶 ."}, "7 parent=erp:B1 since=2020-04-01 size=500"},
		"a deleted parent":           {[]string{keep + "E1MARCM MSGFN=003 WERKS=1000 ."}, "7 name=茶 since=2020-04-01 size=500"},
		"another plant is deleted":   {[]string{keep + "E1MARCM MSGFN=003 WERKS=2000 ."}, whole},
		"a deleted material":         {[]string{"MSGFN=003 MATNR=7"}, whole + " retired@03-01"},
		"a deletion flag that stays": {[]string{keep + "LVORM=X", keep + "LVORM=/"}, whole + " retired@03-01"},
		"a deletion flag taken back": {[]string{keep + "LVORM=X", keep}, whole},
		"ALPHA zeros":                {[]string{"MATNR=000000000000000007"}, "000000000000000007 name=茶 parent=erp:B1"},
		"MATNR_LONG":                 {[]string{"MATNR=/ MATNR_LONG=7"}, "7 name=茶 parent=erp:B1"},
		"no key":                     {[]string{"MATNR=/"}, whole + " | IDoc 1, E1MARAM.MATNR: the key is blank"},
		"an empty date":              {[]string{"MATNR=7 ERSDA=00000000"}, "7 name=茶 parent=erp:B1"},
		"an open date":               {[]string{"MATNR=7 ERSDA=99991231"}, "7 … since=9999-12-31"},
		"a trailing minus":           {[]string{keep + "E1MBEWM BWKEY=1000 STPRS=14.53- ."}, "7 … price=-14.53 …"},
		"yen are not scaled":         {[]string{keep + "E1MBEWM BWKEY=1000 STPRS=1.000 ."}, "7 … price=1 …"},
	} {
		t.Run(name, func(t *testing.T) {
			// The files' own days run backwards, and so does DOCNUM in the second set.
			byNumber, byTime := []string{idoc(1, 1, base)}, []string{idoc(1, 9, base)}
			for i, delta := range c.deltas {
				byNumber, byTime = append([]string{idoc(1, i+2, delta)}, byNumber...), append([]string{idoc(i+2, 8-i, delta)}, byTime...)
			}
			expectInAnyOrder(t, materials, c.want, byNumber...)
			expectInAnyOrder(t, materials, c.want, byTime...)
		})
	}
}

func TestDeltaBeforeItsBase(t *testing.T) {
	s := newSource(t, materials).load(1, idoc(2, 2, "MATNR=7 ERSDA=20210101 VOLUM=0.350 VOLEH=/"))
	expect(t, "the delta", s.String(), "7 since=2021-01-01")
	expect(t, "its base", s.load(2, idoc(1, 1, "MATNR=7 ERSDA=20200101 VOLUM=1 VOLEH=L")).String(), "7 since=2021-01-01 size=350")
}

func TestYenAreScaledWhereTheFeedSaysSo(t *testing.T) {
	s := newSource(t, `format: {idoc: {}}, key: E1MARAM.MATNR, map: {price: {field: "E1MBEWM[1000].STPRS", times: {value: 100}}}`)
	expect(t, "1.25", s.load(1, idoc(1, 1, "MATNR=7 E1MBEWM BWKEY=1000 STPRS=1.25 .")).String(), "7 price=125")
}

func TestFlatDeltaMeetsXMLBase(t *testing.T) {
	flat := fmt.Sprintf("%-13s%016d%10s%-339s20260301020000\n%-63s004%-18s/\n%-63s004J緑茶\n", "EDI_DC40", 2, "", "MATMAS05", "E2MARAM009", "7", "E2MAKTM001")
	expectInAnyOrder(t, materials, "7 name=緑茶 since=2020-04-01", flat, idoc(1, 1, "MATNR=7 ERSDA=20200401 E1MAKTM SPRAS=J MAKTX=茶 ."))
}

func TestAFileIsJudgedByWhomItsIDocsAreFromAndFor(t *testing.T) {
	const (
		lines = `format: {idoc: {type: ZMOVE}}, movement: stock, key: Z1.ID, date: Z1.DAY, kind: {field: Z1.KIND, through: kinds}, map: {quantity: Z1.N}`
		port  = `, port: {sender: PRD, client: "010", receiver: HUB}`
	)
	for _, c := range []struct{ settings, control, want string }{
		{port, "<SNDPRN>PRD</SNDPRN><MANDT>010</MANDT><RCVPRN>HUB</RCVPRN>", "ok"},
		{port, "", "ok"},
		{port, "<SNDPRN>QAS</SNDPRN>", `refused: IDoc 9 is from "QAS", …the feed takes them from PRD, client 010, to HUB;…`},
		{port, "<MANDT>200</MANDT>", `refused: IDoc 9 is …client "200"…`},
		{port, "<RCVPRN>CRM</RCVPRN>", `refused: IDoc 9 is …to "CRM"…`},
		{port, "<TEST>X</TEST>", "refused: IDoc 9 is a test IDoc…"},
		{"", "<TEST>X</TEST>", "held: IDoc 9 is a test IDoc"},
		{"", "<SNDPRN>QAS</SNDPRN>", "ok"},
	} {
		f, text := mustCompile(t, lines+c.settings), "<ZMOVE01>"
		for i, control := range []string{8: c.control, 9: ""} {
			text += fmt.Sprintf("<IDOC><EDI_DC40><IDOCTYP>ZMOVE01</IDOCTYP>%s</EDI_DC40>"+
				`<Z1 SEGMENT="1"><ID>%d</ID><DAY>20260330</DAY><KIND>10</KIND><N>1</N></Z1></IDOC>`, control, i+1)
		}
		// All but the first rows are read on several cores.
		account, err := f.PourAtPace(strings.NewReader(text+"</ZMOVE01>"), nil, 2, 2, 100, feed.Nowhere{})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, c.control, verdict(t, f, feed.Candidate{Account: &account}, nil), c.want)
	}
}
