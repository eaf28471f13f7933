package idoc

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestEveryFramingAndNaming(t *testing.T) {
	for _, p := range []port{
		unix, {lineEnd: "\r\n"}, {lineEnd: "\r"}, {}, {lineEnd: "\n", trims: true}, {typeNames: true},
		{lineEnd: "\n", unnumbered: true}, {unnumbered: true}, {lineEnd: "\r\n", trims: true, unnumbered: true},
	} {
		t.Run(fmt.Sprintf("%#v", p), func(t *testing.T) {
			file := p.write(tea(1), tea(2), tea(3))
			got, err := loading.read(file)
			if err != nil || len(got) != 3 {
				t.Fatalf("got %d IDocs and error %v", len(got), err)
			}
			for i, r := range got {
				if r.data != strings.Join(teaData, "\n") || r.raw != p.write(tea(i+1)) {
					t.Errorf("IDoc %d is\n%s\nfrom %q", i+1, r.data, r.raw)
				}
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, file := range map[string]string{"flat": unix.write(tea(1)), "unended": port{}.write(tea(1)), "XML": writeXML(tea(1))} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		for how, saved := range map[string]string{
			"mark": byteOrderMark + file, "UTF-16": wide, "blank lines": "\r\n \r\n" + file + "\n  \n", "DOS": file + endOfFile,
		} {
			t.Run(name+" "+how, func(t *testing.T) { loading.gives(t, saved, teaData...) })
		}
		t.Run(name+" mark beats the setting", func(t *testing.T) {
			trial{Spec: Spec{Encoding: "CP932"}}.gives(t, byteOrderMark+file, teaData...)
		})
		t.Run(name+" joined", func(t *testing.T) {
			if got, err := loading.read(strings.Repeat(byteOrderMark+file+"\n", 2)); err != nil || len(got) != 2 {
				t.Errorf("got %d IDocs and error %v", len(got), err)
			}
		})
	}
}

func TestRecordEndingInsideAField(t *testing.T) {
	plain.gives(t, controlLine+line("E2MARAM009", 1, 0, "005T1")+line("E2MARMM004", 2, 1, "005CS 2"),
		"E1MARAM MSGFN=005 MATNR=T1", "E1MARMM[CS] MSGFN=005 MEINH=CS UMREZ=2")
}

func TestUnknownSegmentsAndLaterVersionsAreKept(t *testing.T) {
	file := controlLine + line("E2MARAM005", 1, 0, "005T1") + line("Z2COLOUR000", 2, 1, "  red /  ") +
		line("ZE1EDK810000", 3, 2, "/") + line("/ABC/E2NOTE001", 4, 1, "n") + line("Z1SIZE_360", 5, 0, "s") +
		line("E2MAKTM002", 6, 1, fmt.Sprintf("005E%-40sEN more", "Tea"))
	plain.gives(t, file, "E1MARAM MSGFN=005 MATNR=T1", "Z1COLOUR SDATA=  red /", "ZE1EDK810 SDATA=/",
		"/ABC/E1NOTE SDATA=n", "Z1SIZE_360 SDATA=s", "E1MAKTM[E] MSGFN=005 SPRAS=E MAKTX=Tea SPRAS_ISO=EN SDATA_REST= more")
	if got, want := plain.one(t, file).json, `"Z1COLOUR":[{"SDATA":"  red /","ZE1EDK810":[{"SDATA":"/"}]}]`; !strings.Contains(got, want) {
		t.Errorf("%s lacks %s", got, want)
	}
}

func TestLayoutOverrulesImpossibleParents(t *testing.T) {
	for _, parent := range []int{0, 3, 4, 99} {
		file := controlLine + line("E2MARAM009", 1, 0, "005T1") + line("E2MARCM008", 2, 1, "0051000") +
			line("Z2PLANT000", 3, 2, "z") + line("E2MARDM001", 4, parent, "0050001")
		if got := plain.one(t, file).paths[4]; got != "E1MARCM[1000].E1MARDM[0001]" {
			t.Errorf("PSGNUM %d gives %s", parent, got)
		}
	}
}

func TestReleaseIsIgnored(t *testing.T) {
	for _, release := range []string{"", "46C", "999"} {
		m := tea(1)
		m.fields["DOCREL"] = release
		loading.gives(t, unix.write(m), teaData...)
	}
}

func TestDamagedFlatFiles(t *testing.T) {
	lines := strings.SplitAfter(unix.write(tea(1), tea(2)), "\n")
	with := func(at int, text string) string {
		return strings.Join(slices.Insert(slices.Clone(lines), at, text), "")
	}
	unended := port{}.write(tea(1))
	for cause, file := range map[string]string{
		`IDoc 1, line 3: "transfer complete" is not an IDoc record`: with(2, "transfer complete\n"),
		`IDoc 2, line 13: "END" is not an IDoc record`:              with(12, "END\n"),
		`the file starts with "0524EDI_DC40`:                        with(0, "0524"),
		`the file starts with "E2MARAM009", not with the control`:   strings.Join(lines[1:], ""),
		"IDoc number 0000000000000002 have no control record":       strings.Join(slices.Delete(slices.Clone(lines), 6, 7), ""),
		"no data record follows":                                    with(0, lines[0]),
		"release 3":                                                 "EDI_DC    100000000000000000131I\n",
		"IDoc 1, record 2: neither a line end nor another record":   unended[:600] + unended[601:],
		"neither a line end nor another record":                     controlLine + line("Z2LONG000", 1, 0, strings.Repeat("x", 1001)),
	} {
		t.Run(cause, func(t *testing.T) { plain.refuses(t, file, cause) })
	}
}

// A cut leaves no trace only between records, or where the record that it shortens has lost nothing but padding.
func TestEveryCutInsideARecordIsRefused(t *testing.T) {
	for _, p := range []port{{lineEnd: "\r\n"}, {lineEnd: "\n", trims: true}, {}, {encoding: "CP932", inBytes: true}} {
		file := p.write(tea(1))
		f, _ := New(Spec{Encoding: p.encoding}, nil)
		accepted := 0
		for n := 1; n < len(file); n++ {
			got, err := readAll(f, strings.NewReader(file[:n]), loading.want)
			if err != nil {
				if !strings.Contains(err.Error(), "cut off") {
					t.Fatalf("%+v cut at %d: %v", p, n, err)
				}
				continue
			}
			accepted++
			if lines := strings.Split(got[0].data, "\n"); !slices.Equal(lines, teaData[:len(lines)]) {
				t.Fatalf("%+v cut at %d gives\n%s", p, n, got[0].data)
			}
		}
		if accepted > 2*len(teaData) {
			t.Errorf("%+v: %d cuts were accepted", p, accepted)
		}
	}
}

func TestLastLineWithoutALineEnd(t *testing.T) {
	unend := func(file string) string { return strings.TrimSuffix(file, "\n") }
	padded, trimmed := unend(unix.write(tea(1))), unend(port{lineEnd: "\n", trims: true}.write(tea(1)))
	loading.gives(t, padded, teaData...)
	plain.refuses(t, padded[:len(padded)-1], "the file is cut off")
	plain.gives(t, trimmed, teaData...)
	loading.refuses(t, trimmed, "if it is complete, end the line")

	unknown := unend(controlLine + line("Z2A000", 1, 0, "a   ") + line("Z2A000", 2, 0, "b   "))
	loading.gives(t, unknown, "Z1A SDATA=a", "Z1A[2] SDATA=b")
	plain.refuses(t, unknown[:len(unknown)-1], "the file is cut off")
}

func TestOffsets(t *testing.T) {
	for _, encoding := range []string{"CP932", "UTF-8"} {
		for _, p := range []port{{lineEnd: "\r\n"}, {lineEnd: "\n", trims: true}, {}} {
			for right, wrong := range map[string]string{"bytes": "characters", "characters": "bytes"} {
				p.encoding, p.inBytes = encoding, right == "bytes"
				t.Run(fmt.Sprintf("%#v", p), func(t *testing.T) {
					file := p.write(tea(1))
					trial{Spec: Spec{Encoding: encoding}}.gives(t, file, teaData...)
					trial{Spec: Spec{Encoding: encoding, Offsets: right}}.gives(t, file, teaData...)
					trial{Spec: Spec{Encoding: encoding, Offsets: wrong}}.refuses(t, file, "set offsets to "+right)
				})
			}
		}
	}
}

func TestAmbiguousOffsetsAreNamed(t *testing.T) {
	name := strings.Repeat("茶", 13) + "x"
	file := controlLine + line("E2MAKTM001", 1, 0, "005J"+name+"50")
	plain.refuses(t, file, "may be counted in characters or in bytes")
	trial{Spec: Spec{Offsets: "bytes"}}.gives(t, file, "E1MAKTM[J] MSGFN=005 SPRAS=J MAKTX="+name+" SPRAS_ISO=50")
	trial{Spec: Spec{Offsets: "characters"}}.gives(t, file, "E1MAKTM[J] MSGFN=005 SPRAS=J MAKTX="+name+"50")

	// A language that follows a full field settles it.
	file = strings.Replace(file, "x50", "xJA", 1)
	plain.gives(t, file, "E1MAKTM[J] MSGFN=005 SPRAS=J MAKTX="+name+" SPRAS_ISO=JA")
	trial{Spec: Spec{Offsets: "characters"}}.refuses(t, file, "set offsets to bytes")
}

func TestFieldEndingInHalfACharacter(t *testing.T) {
	name := "x" + strings.Repeat("茶", 19)
	file := controlLine + line("E2MAKTM001", 1, 0, "005J"+encode("CP932", name+"茶")[:40]+"JA")
	trial{Spec: Spec{Encoding: "CP932"}}.gives(t, file, "E1MAKTM[J] MSGFN=005 SPRAS=J MAKTX="+name+" SPRAS_ISO=JA")
}

func TestKanjiOutsideTheBasicPlane(t *testing.T) {
	for _, padding := range []int{36, 37} {
		plain.gives(t, controlLine+line("E2MAKTM001", 1, 0, "005J𠮷野家"+strings.Repeat(" ", padding)+"JA"),
			"E1MAKTM[J] MSGFN=005 SPRAS=J MAKTX=𠮷野家 SPRAS_ISO=JA")
	}
}

func TestWrongCodePage(t *testing.T) {
	for _, file := range []string{
		port{encoding: "CP932", inBytes: true, lineEnd: "\n"}.write(tea(1)),
		port{encoding: "CP932", inBytes: true}.write(tea(1)),
		encode("CP932", writeXML(tea(1))),
	} {
		got := plain.faults(t, file, "E1MAKTM[J].MAKTX", "97 is not a character of UTF-8")
		if !got.faults[0].Encoding || got.values["E1MAKTM[J].MAKTX"] != "" || got.values["E1MARAM.MTART"] != "FERT" {
			t.Errorf("got %v and\n%s", got.faults, got.data)
		}
	}
	for _, encoding := range []string{"CP932", "ISO-8859-1"} {
		trial{Spec: Spec{Encoding: encoding}}.refuses(t, unix.write(tea(1)), "the text is UTF-8, not "+encoding)
	}
	trial{Spec: Spec{Encoding: "IBM930"}}.refuses(t, "", "IDocs in IBM930 cannot be read")
	plain.refuses(t, encode("IBM037", controlLine), "is it an IDoc, and in UTF-8?")
}

func drawSegment(t *rapid.T, p port, typ string) node {
	alphabet := []rune("AZaz09/-.<&\"' 茶ソ表ー　ｱﾞ")
	if p.encoding == "" {
		alphabet = append(alphabet, '𠮷', 'é')
	}
	n, columns := seg(typ, ""), known.types[typ].columns
	for _, c := range rapid.SliceOfN(rapid.SampledFrom(columns), 0, 8).Draw(t, "columns") {
		letters, width := alphabet, c.end-c.start
		if width < 20 {
			letters = alphabet[:9]
		}
		value := rapid.SliceOfN(rapid.SampledFrom(letters), 0, width).Draw(t, c.name)
		for p.width(string(value)) > width {
			value = value[:len(value)-1]
		}
		n.fields[c.name] = strings.Join(strings.FieldsFunc(string(value), func(r rune) bool { return r == ' ' }), " ")
	}
	if children := childTypes[typ]; len(children) > 0 {
		for _, child := range rapid.SliceOfN(rapid.SampledFrom(children), 0, 4).Draw(t, "children") {
			n.children = append(n.children, drawSegment(t, p, child))
		}
	}
	return n
}

var childTypes = func() map[string][]string {
	children := map[string][]string{}
	for typ, l := range known.types {
		if parent := l.parents[0]; len(l.columns) > 0 && typ != controlType {
			children[parent] = append(children[parent], typ)
			slices.Sort(children[parent])
		}
	}
	return children
}()

func TestFlatEqualsXML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SampledFrom([]port{{}, {encoding: "CP932", inBytes: true}, {encoding: "CP932"}}).Draw(t, "port")
		p.lineEnd = rapid.SampledFrom([]string{"", "\n", "\r\n"}).Draw(t, "lineEnd")
		p.trims, p.typeNames = rapid.Bool().Draw(t, "trims"), rapid.Bool().Draw(t, "typeNames")
		p.unnumbered = rapid.Bool().Draw(t, "unnumbered")
		var messages []node
		for i, typ := range rapid.SliceOfN(rapid.SampledFrom(childTypes[""]), 1, 3).Draw(t, "types") {
			messages = append(messages, message(i+1, drawSegment(t, p, typ)))
		}
		tr := trial{Spec: Spec{Encoding: p.encoding, Offsets: "characters"}}
		if p.inBytes {
			tr.Offsets = "bytes"
		}
		flat, flatErr := tr.read(p.write(messages...))
		twin, twinErr := tr.read(writeXML(messages...))
		if flatErr != nil || twinErr != nil || len(flat) != len(messages) || len(twin) != len(messages) {
			t.Fatalf("flat: %d IDocs, %v; XML: %d IDocs, %v", len(flat), flatErr, len(twin), twinErr)
		}
		for i := range flat {
			if flat[i].json != twin[i].json || flat[i].data != twin[i].data {
				t.Fatalf("flat:\n%s\nXML:\n%s", flat[i].json, twin[i].json)
			}
		}
	})
}
