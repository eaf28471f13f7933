package idoc

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

// A node is a synthetic segment, which can be written in either form.
type node struct {
	typ      string
	fields   map[string]string
	children []node
}

// seg builds a node from "NAME=value|NAME=value".
func seg(typ, fields string, children ...node) node {
	n := node{typ, map[string]string{}, children}
	for pair := range strings.SplitSeq(fields, "|") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			n.fields[name] = value
		}
	}
	return n
}

// message is an IDoc: its control record, whose children are the top-level segments.
func message(number int, segments ...node) node {
	return seg(controlType, fmt.Sprintf("TABNAM=EDI_DC40|MANDT=100|DOCNUM=%016d|DOCREL=750|DIRECT=1|IDOCTYP=MATMAS05|"+
		"MESTYP=MATMAS|SNDPOR=SAPPRD|SNDPRT=LS|SNDPRN=PRDCLNT100|RCVPRT=LS|RCVPRN=HUB|CREDAT=20260310|CRETIM=093000", number),
		segments...)
}

func tea(number int) node {
	return message(number, seg("E1MARAM", "MSGFN=005|MATNR=000000000000004711|MTART=FERT|VOLUM=0.500|MHDHB=270",
		seg("E1MAKTM", "MSGFN=005|SPRAS=J|MAKTX=緑茶 ソフト|SPRAS_ISO=JA"),
		seg("E1MARCM", "MSGFN=005|WERKS=1000", seg("E1MARDM", "MSGFN=005|LGORT=0001")),
		seg("E1MARMM", "MSGFN=005|MEINH=CS|UMREZ=24|UMREN=1")))
}

var known = builtinCatalogue()

func writeXML(messages ...node) string {
	var b strings.Builder
	var write func(n node, children []node)
	write = func(n node, children []node) {
		fmt.Fprintf(&b, `<%s SEGMENT="1">`, n.typ)
		for _, c := range known.types[n.typ].columns {
			if value, name := n.fields[c.name], strings.ReplaceAll(c.name, "/", "_-"); value != "" {
				b.WriteString("<" + name + ">")
				_ = xml.EscapeText(&b, []byte(value))
				b.WriteString("</" + name + ">")
			}
		}
		for _, child := range children {
			write(child, child.children)
		}
		b.WriteString("</" + n.typ + ">")
	}
	b.WriteString("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<MATMAS05>\n")
	for _, m := range messages {
		b.WriteString(`<IDOC BEGIN="1">`)
		write(m, nil)
		for _, n := range m.children {
			write(n, n.children)
		}
		b.WriteString("</IDOC>\n")
	}
	return b.String() + "</MATMAS05>\n"
}

// A port is one way of writing flat files.
type port struct {
	encoding string
	inBytes  bool
	// lineEnd is empty where records are padded to their greatest length instead.
	lineEnd                      string
	trims, typeNames, unnumbered bool
}

var unix = port{lineEnd: "\n"}

func encode(encoding, text string) string {
	page, err := codepage.Lookup(encoding)
	if err != nil {
		panic(err)
	}
	encoded, err := page.AppendEncode(nil, text)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func (p port) width(text string) int {
	if p.inBytes {
		return len(encode(p.encoding, text))
	}
	return len(utf16.Encode([]rune(text)))
}

func (p port) record(header string, n node, size int) string {
	text := header
	for _, c := range known.types[n.typ].columns {
		text += n.fields[c.name] + strings.Repeat(" ", c.end-c.start-p.width(n.fields[c.name]))
	}
	if p.lineEnd == "" {
		text += strings.Repeat(" ", size-p.width(text))
	} else if p.trims {
		text = strings.TrimRight(text, " ")
	}
	return encode(p.encoding, text) + p.lineEnd
}

func (p port) write(messages ...node) string {
	var b strings.Builder
	for _, m := range messages {
		b.WriteString(p.record("", m, controlLength))
		count := 0
		var write func(nodes []node, parent, level int)
		write = func(nodes []node, parent, level int) {
			for _, n := range nodes {
				count++
				name := known.types[n.typ].definition
				if p.typeNames {
					name = n.typ
				} else if name == "" {
					name = "E2" + n.typ[2:] + "001"
				}
				header := fmt.Sprintf("%-30s100%s%06d%06d%02d", name, m.fields["DOCNUM"], count, parent, level)
				if p.unnumbered {
					header = fmt.Sprintf("%-63s", name)
				}
				b.WriteString(p.record(header, n, recordLength))
				write(n.children, count, level+1)
			}
		}
		write(m.children, 0, 2)
	}
	return b.String()
}

// line is a data record with the given data.
func line(name string, number, parent int, data string) string {
	return fmt.Sprintf("%-30s100%016d%06d%06d02%s\n", name, 1, number, parent, data)
}

var (
	controlLine = unix.record("", message(1), controlLength)
	controlXML  = `<EDI_DC40 SEGMENT="1"><DOCNUM>1</DOCNUM></EDI_DC40>`
)

func inXML(segments string) string {
	return `<MATMAS05><IDOC BEGIN="1">` + controlXML + segments + "</IDOC></MATMAS05>"
}

// A result is a row that outlives its reader.
type result struct {
	// data has a line for each data segment: "PATH NAME=value NAME:keep deleted".
	data      string
	values    map[string]string
	paths     []string
	json, raw string
	faults    []connectors.Fault
}

// A trial is how a test reads a file. Layouts holds the exports' contents.
type trial struct {
	Spec
	want []string
}

func (tr trial) read(file string) ([]result, error) {
	spec, exports := tr.Spec, map[string]string{}
	spec.Layouts = nil
	for i, export := range tr.Layouts {
		name := fmt.Sprint("export", i)
		spec.Layouts, exports[name] = append(spec.Layouts, name), export
	}
	f, err := New(spec, func(name string) ([]byte, error) { return []byte(exports[name]), nil })
	if err != nil {
		return nil, err
	}
	return readAll(f, strings.NewReader(file), tr.want)
}

func readAll(f connectors.Format, in io.Reader, want []string) ([]result, error) {
	r, err := f.Open(in, want)
	if err != nil {
		return nil, err
	}
	var results []result
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			return results, nil
		}
		if err != nil {
			return results, err
		}
		res := result{values: map[string]string{}, json: string(r.AppendJSON(nil)), raw: string(row.Raw)}
		res.faults = append(res.faults, row.Faults...)
		var lines []string
		for _, s := range row.Segments {
			text := s.Path
			for i, name := range s.Names {
				res.values[s.Path+"."+name] = string(s.Values[i])
				if s.Kinds != nil && s.Kinds[i] == connectors.Keep {
					text += " " + name + ":keep"
				} else {
					text += " " + name + "=" + string(s.Values[i])
				}
			}
			if s.Deleted {
				text += " deleted"
			}
			lines, res.paths = append(lines, text), append(res.paths, s.Path)
		}
		res.data = strings.Join(lines[1:], "\n")
		results = append(results, res)
	}
}

// one reads a file that must hold one IDoc.
func (tr trial) one(t *testing.T, file string) result {
	t.Helper()
	results, err := tr.read(file)
	if err != nil || len(results) != 1 {
		t.Fatalf("got %d IDocs and error %v, want one", len(results), err)
	}
	return results[0]
}

func (tr trial) gives(t *testing.T, file string, data ...string) {
	t.Helper()
	got := tr.one(t, file)
	if want := strings.Join(data, "\n"); got.data != want || got.faults != nil {
		t.Errorf("got\n%s\nwith faults %v, want\n%s", got.data, got.faults, want)
	}
}

func (tr trial) refuses(t *testing.T, file, cause string) {
	t.Helper()
	if _, err := tr.read(file); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want one with %q", err, cause)
	}
}

func (tr trial) faults(t *testing.T, file, field, cause string) result {
	t.Helper()
	got := tr.one(t, file)
	if len(got.faults) == 0 || got.faults[0].Field != field || !strings.Contains(got.faults[0].Cause, cause) {
		t.Fatalf("got faults %v, want one of %s with %q", got.faults, field, cause)
	}
	return got
}

var (
	plain   = trial{}
	loading = trial{want: []string{"E1MARAM.MATNR", "E1MAKTM[J].MAKTX", "E1MARMM[CS].UMREZ"}}
	teaData = []string{
		"E1MARAM MSGFN=005 MATNR=000000000000004711 MTART=FERT VOLUM=0.500 MHDHB=270",
		"E1MAKTM[J] MSGFN=005 SPRAS=J MAKTX=緑茶 ソフト SPRAS_ISO=JA",
		"E1MARCM[1000] MSGFN=005 WERKS=1000",
		"E1MARCM[1000].E1MARDM[0001] MSGFN=005 LGORT=0001",
		"E1MARMM[CS] MSGFN=005 MEINH=CS UMREZ=24 UMREN=1",
	}
)
