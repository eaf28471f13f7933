package idoc

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestXMLSyntax(t *testing.T) {
	body := `<IDOC BEGIN='1'>` + controlXML + `<E1MARAM SEGMENT = "1" note="a>b"><MATNR>T1</MATNR></E1MARAM ></IDOC>`
	for name, file := range map[string]string{
		"version 1.1":         `<?xml version="1.1"?><M>` + body + `</M>`,
		"UTF-16 in name only": `<?xml version="1.0" encoding="utf-16"?><M>` + body + `</M>`,
		"DTD": `<!DOCTYPE M SYSTEM "m>.dtd" [<!-- it's > --><!ELEMENT M (IDOC+)><!ATTLIST IDOC BEGIN CDATA #FIXED "1">]>` +
			`<?xml-stylesheet href="m"?><M>` + body + `</M><!-- end -->`,
		"SOAP": `<s:Envelope xmlns:s="urn:s"><s:Header><Id>7</Id></s:Header><s:Body><M xmlns="urn:m">` + body +
			`</M></s:Body></s:Envelope>`,
		"prefixes": `<n:M xmlns:n="urn:m"><n:IDOC><n:EDI_DC40/><n:E1MARAM><n:MATNR>T1</n:MATNR></n:E1MARAM></n:IDOC></n:M>`,
		"no root":  body,
	} {
		t.Run(name, func(t *testing.T) { plain.gives(t, file, "E1MARAM MATNR=T1") })
	}
}

func TestXMLValuesAndNames(t *testing.T) {
	file := inXML(`<_-ABC_-E1X SEGMENT="1"><A>  1.000 </A><B/><C> </C><D>&lt;&#x8336;&#33590;<!-- c --><![CDATA[&amp;<]]>"\</D>` +
		`<_-CWM_-TARA>a</_-CWM_-TARA><_CWM-TARUM>b</_CWM-TARUM><E_--24F>c` + "\r\n" + `d</E_--24F><Z1EMPTY SEGMENT="1"/><G>e</G></_-ABC_-E1X>`)
	plain.gives(t, file, "/ABC/E1X A=1.000 D=<茶茶&amp;<\"\\ /CWM/TARA=a /CWM/TARUM=b E$F=c\nd G=e", "Z1EMPTY")
	want := `{"EDI_DC40":{"DOCNUM":"1"},"/ABC/E1X":[{"A":"1.000","D":"<茶茶&amp;<\"\\","/CWM/TARA":"a","/CWM/TARUM":"b",` +
		`"E$F":"c\nd","G":"e","Z1EMPTY":[{}]}]}`
	if got := plain.one(t, file).json; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestXMLEncodings(t *testing.T) {
	file := writeXML(tea(1))
	plain.gives(t, encode("CP932", strings.Replace(file, "UTF-8", "Shift_JIS", 1)), teaData...)
	legacy := trial{Spec: Spec{Encoding: "CP932"}}
	legacy.gives(t, file, teaData...)
	legacy.gives(t, encode("CP932", strings.Replace(file, ` encoding="UTF-8"`, "", 1)), teaData...)
	plain.faults(t, strings.Replace(file, "UTF-8", "ISO-8859-1", 1), "E1MAKTM[J].MAKTX", "the text is UTF-8")
}

func TestBizTalk(t *testing.T) {
	idoc := `<idocData><EDI_DC40><DOCNUM>1</DOCNUM></EDI_DC40><E2KNA1M005GRP>
		<E2KNA1M005><DATAHEADERCOLUMN_SEGNAM>E2KNA1M005</DATAHEADERCOLUMN_SEGNAM><KUNNR>7</KUNNR></E2KNA1M005>
		<E2KNA11002/><E2KNB1M006GRP/>
		<E2KNVVM007GRP><E2KNVVM007><VKORG>1</VKORG><KDGRP>K</KDGRP></E2KNVVM007>
			<E2KNVPM002><PARVW>AG</PARVW></E2KNVPM002></E2KNVVM007GRP>
		<E2KNVVM007GRP><E2KNVVM007><VKORG>2</VKORG></E2KNVVM007></E2KNVVM007GRP>
		<_x002F_ABC_x002F_NOTE000><A>a</A></_x002F_ABC_x002F_NOTE000></E2KNA1M005GRP></idocData>`
	got, err := plain.read("<Receive>" + idoc + idoc + "</Receive>")
	want := `{"EDI_DC40":{"DOCNUM":"1"},"E1KNA1M":[{"KUNNR":"7","E1KNA11":[{}],"E1KNVVM":[` +
		`{"VKORG":"1","KDGRP":"K","E1KNVPM":[{"PARVW":"AG"}]},{"VKORG":"2"}],"/ABC/NOTE":[{"A":"a"}]}]}`
	if err != nil || len(got) != 2 || got[1].json != want || got[1].raw != idoc {
		t.Errorf("got %+v and error %v", got, err)
	}
	plain.gives(t, inXML(`<E2EDK01005 SEGMENT="1"><CURCY>JPY</CURCY></E2EDK01005>`), "E1EDK01 CURCY=JPY")
}

func TestDamagedXML(t *testing.T) {
	good := `<IDOC>` + controlXML + `<Z1A><B>1</B></Z1A></IDOC>`
	for cause, file := range map[string]string{
		`IDoc 2, line 3: the text "junk" stands outside`: "<M>" + good + "\njunk\n" + good + "</M>",
		`the text "tail" stands outside`:                 "<M>" + good + "tail</M>",
		`the text "after" stands outside`:                "<M>" + good + "</M>after",
		`the text "mixed" stands outside`:                inXML("<Z1A><B>1</B>mixed</Z1A>"),
		`the end tag "C" does not close "B"`:             inXML("<Z1A><B>1</C></Z1A>"),
		"not well-formed":                                inXML("<Z1A><B>1 < 2</B></Z1A>"),
		"write & as &amp;":                               inXML("<Z1A><B>R&D</B></Z1A>"),
		"entities are not expanded":                      `<!DOCTYPE M [<!ENTITY e "x">]>` + inXML("<Z1A><B>&e;</B></Z1A>"),
		"Z1A has two values for B":                       inXML("<Z1A><B>1</B><B>2</B></Z1A>"),
		"does not start with the control record":         "<M><IDOC><Z1A/></IDOC></M>",
		"EDI_DC40 stands inside another IDoc":            inXML(controlXML),
		"EDI_DC40 stands outside any IDOC":               "<M>" + good + "<Idoc>" + controlXML + "</Idoc></M>",
		"has no IDOC element":                            "<html><body>Error</body></html>",
		"release 3":                                      "<M><IDOC><EDI_DC/></IDOC></M>",
		"so the one before it is cut off":                "<M><IDOC>" + controlXML + "<Z1A><B>" + writeXML(tea(1)),
	} {
		t.Run(cause, func(t *testing.T) { plain.refuses(t, file, cause) })
	}
}

func TestEveryCutOfXMLIsRefused(t *testing.T) {
	file := strings.TrimSpace(writeXML(tea(1), tea(2)))
	f, _ := New(Spec{}, nil)
	for n := 1; n < len(file); n++ {
		if _, err := readAll(f, strings.NewReader(file[:n]), nil); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
}

func TestEmptyFilesHaveNoRows(t *testing.T) {
	for _, file := range []string{"", "\r\n", "<MATMAS05/>", writeXML()} {
		if got, err := loading.read(file); err != nil || got != nil {
			t.Errorf("%q gives %v and error %v", file, got, err)
		}
	}
}

func TestPacketsLargerThanTheWindow(t *testing.T) {
	f, _ := New(Spec{}, nil)
	messages := packet(300)
	for _, file := range []string{writeXML(messages...), unix.write(messages...), port{}.write(messages...)} {
		got, err := readAll(f, iotest.HalfReader(iotest.DataErrReader(strings.NewReader(file))), nil)
		if err != nil || len(got) != len(messages) {
			t.Fatalf("got %d IDocs and error %v", len(got), err)
		}
		for i, r := range got {
			if again := plain.one(t, r.raw); r.data != strings.Join(teaData, "\n") || again.json != r.json {
				t.Fatalf("IDoc %d is\n%s", i+1, r.data)
			}
		}
		if _, err := readAll(f, iotest.TimeoutReader(strings.NewReader(file)), nil); err == nil {
			t.Error("a failed read passed for the end of the file")
		}
	}
	plain.refuses(t, unix.write(messages...)+"junk\n", "IDoc 300, line 1801:")
}
