package idoc

import (
	"io"
	"strings"
	"testing"
)

// inBothForms runs a check on an IDoc as XML and as a flat file.
func inBothForms(t *testing.T, m node, check func(t *testing.T, file string)) {
	t.Run("XML", func(t *testing.T) { check(t, writeXML(m)) })
	t.Run("flat", func(t *testing.T) { check(t, unix.write(m)) })
}

func TestDelta(t *testing.T) {
	delta := message(1, seg("E1MARAM", "MSGFN=018|MATNR=T1|LAEDA=00000000|LVORM=X|MTART=/|NTGEW=1.5-",
		seg("E1MAKTM", "MSGFN=004|MAKTX=/|SPRAS_ISO=JA"),
		seg("E1MARMM", "MSGFN=003|MEINH=CS"),
		seg("E1MBEWM", "BWKEY=1000|BWTAR=/"),
		seg("E1MBEWM", "BWKEY=1000|BWTAR=NEW"),
		seg("E1MTXHM", "TDID=GRUN|TDSPRAS=J", seg("E1MTXLM", "TDFORMAT=*|TDLINE=a"), seg("E1MTXLM", "TDFORMAT=/"))))
	inBothForms(t, delta, func(t *testing.T, file string) {
		loading.gives(t, file,
			"E1MARAM MSGFN=018 MATNR=T1 LAEDA=00000000 LVORM=X MTART:keep NTGEW=1.5-",
			"E1MAKTM[J] MSGFN=004 MAKTX:keep SPRAS_ISO=JA",
			"E1MARMM[CS] MSGFN=003 MEINH=CS deleted",
			"E1MBEWM[1000] BWKEY=1000 BWTAR:keep",
			"E1MBEWM[1000,NEW] BWKEY=1000 BWTAR=NEW",
			"E1MTXHM[GRUN,J] TDID=GRUN TDSPRAS=J",
			"E1MTXHM[GRUN,J].E1MTXLM TDFORMAT=* TDLINE=a",
			"E1MTXHM[GRUN,J].E1MTXLM[2] TDFORMAT=/")
		if got := loading.one(t, file).json; !strings.Contains(got, `"MTART":"/"`) {
			t.Errorf("got %s", got)
		}
	})
}

func TestLongMaterialNumber(t *testing.T) {
	for fields, want := range map[string]string{
		"MATNR_LONG=LONG": "LONG", "MATNR=/|MATNR_LONG=LONG": "LONG", "MATNR=T1|MATNR_LONG=/": "T1", "MATNR_LONG=/": "",
	} {
		inBothForms(t, message(1, seg("E1MARAM", fields)), func(t *testing.T, file string) {
			if got := plain.one(t, file); got.values["E1MARAM.MATNR"] != want || strings.Contains(got.json, `"MATNR":"LONG"`) {
				t.Errorf("%s gives %s and %s", fields, got.data, got.json)
			}
		})
	}
}

func TestSegmentsThatADeltaCannotPlace(t *testing.T) {
	material := func(children ...node) node { return seg("E1MARAM", "MATNR=T1", children...) }
	for _, c := range []struct {
		field, cause string
		m            node
	}{
		{"E1MARMM[].MEINH", "blank or /", message(1, material(seg("E1MARMM", "MEINH=/|UMREZ=6")))},
		{"E1MARMM[].MEINH", "blank or /", message(1, material(seg("E1MARMM", "UMREZ=6")))},
		{"E1MARMM[CS][2].MEINH", "same key", message(1, material(seg("E1MARMM", "MEINH=CS"), seg("E1MARMM", "MEINH=CS")))},
		{"E1MARAM[2].MATNR", "second object", message(1, material(), material())},
		{"E1MAKTM[J].MAKTX", "run of #", message(1, material(seg("E1MAKTM", "SPRAS=J|MAKTX=#### 500ml")))},
	} {
		inBothForms(t, c.m, func(t *testing.T, file string) {
			loading.faults(t, file, c.field, c.cause)
			if got := plain.one(t, file); got.faults != nil {
				t.Errorf("with no field wanted, got faults %v", got.faults)
			}
		})
	}
}

func TestConfiguredKeys(t *testing.T) {
	file := inXML(`<Z1HDR><Z1PRICE><ORG>A</ORG><DAY>1</DAY><Z1SCALE><N>1</N></Z1SCALE></Z1PRICE></Z1HDR>`)
	trial{Spec{Keys: map[string][]string{"Z1PRICE": {"ORG", "DAY"}}}, []string{"Z1PRICE[A,1].Z1SCALE.N"}}.
		gives(t, file, "Z1HDR", "Z1PRICE[A,1] ORG=A DAY=1", "Z1PRICE[A,1].Z1SCALE N=1")
	byISO := trial{Spec: Spec{Keys: map[string][]string{"E1MAKTM": {"SPRAS_ISO"}}}}
	if got := byISO.one(t, unix.write(tea(1))).paths[2]; got != "E1MAKTM[JA]" {
		t.Errorf("got %s", got)
	}
}

func TestWantedFieldsThatCouldOnlyBeBlank(t *testing.T) {
	for name, cause := range map[string]string{
		"Z1HDR.EQUNR":              "without a layout for Z1HDR; export the IDoc type from WE60",
		"E1MARAM.ZZCOLOUR":         "E1MARAM has no field ZZCOLOUR",
		"MATNR":                    "names no segment",
		"E1MAKTM.MAKTX":            "as in E1MAKTM[SPRAS]",
		"E1MARDM[0001].LGPBE":      "under which E1MARCM",
		"E1MARAM.E1MAKTM[J].MAKTX": "leave out E1MARAM",
	} {
		trial{want: []string{name}}.refuses(t, unix.write(tea(1)), cause)
	}
	trial{want: []string{"E1MARAM.ZZCOLOUR", "Z1HDR.EQUNR"}}.gives(t, writeXML(tea(1)), teaData...)
	trial{want: []string{"Z1HDR.SDATA", "EDI_DC40.DOCNUM", "E1MARCM[1.0].E1MARDM[A].LGPBE"}}.gives(t, unix.write(tea(1)), teaData...)
}

func TestType(t *testing.T) {
	of := func(typ string) trial { return trial{Spec: Spec{Type: typ}} }
	inBothForms(t, tea(1), func(t *testing.T, file string) {
		of("MATMAS").gives(t, file, teaData...)
		of("MATMAS05").gives(t, file, teaData...)
		of("MATMAS03").refuses(t, file, `of type "MATMAS05"`)
		of("MAT").refuses(t, file, "another feed")
	})
	of("MATMAS").gives(t, inXML("<Z1A/>"), "Z1A")
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestLimits(t *testing.T) {
	deep := controlLine
	for i := range maxDepth + 1 {
		deep += line("Z2A000", i+1, i, "x")
	}
	for cause, file := range map[string]string{
		"limit of 64 levels":       deep,
		"limit of 128 levels":      strings.Repeat("<a>", 1000),
		"limit of 250000 segments": inXML(strings.Repeat("<Z1A/>", maxSegments+1)),
		"limit of 1000 fields":     inXML("<Z1A>" + strings.Repeat("<B>1</B>", maxFields+1) + "</Z1A>"),
		"limit of 500 bytes":       inXML("<E1MARCM><WERKS>" + strings.Repeat("1", maxPath) + "</WERKS></E1MARCM>"),
	} {
		plain.refuses(t, file, cause)
	}
	f, _ := New(Spec{}, nil)
	for start, cause := range map[string]string{"<M><IDOC>": "limit of 64 MiB", "EDI_DC40": "neither a line end"} {
		_, err := readAll(f, io.MultiReader(strings.NewReader(start), endless('x')), nil)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}
