package idoc

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/nayose-mdm/nayose/connectors"
)

// An IDoc is a document to write.
type IDoc struct {
	// Control has the fields of EDI_DC40. It needs IDOCTYP; TABNAM is added.
	Control  []Field
	Segments []Segment
}

// A Segment is written with its fields in the order of its layout or, where that is unknown, as they are given.
type Segment struct {
	Type     string
	Fields   []Field
	Children []Segment
}

// A Field that is blank is left out.
type Field struct {
	Name, Value string
	// Keep writes "/", by which the receiver keeps the value that it has.
	Keep bool
}

var builtinLayouts = sync.OnceValue(builtinCatalogue)

// XML returns a packet of IDocs of one type, in UTF-8. A value that an IDoc cannot hold is a *connectors.Unfit. Lengths
// are checked in the control record and in the built-in segments.
func XML(docs ...IDoc) ([]byte, error) {
	bodies := make([][]byte, len(docs))
	for i, doc := range docs {
		var err error
		if bodies[i], err = builtinLayouts().appendSegments(nil, doc.Segments); err != nil {
			return nil, fmt.Errorf("IDoc %d: %w", i+1, err)
		}
	}
	return enclose(bodies, func(i int) []Field { return docs[i].Control })
}

// enclose gives each IDoc's segments their control record, and the packet its root.
func enclose(bodies [][]byte, control func(i int) []Field) ([]byte, error) {
	if len(bodies) == 0 {
		return nil, errors.New("a packet needs at least one IDoc")
	}
	root := rootOf(control(0))
	if root == "" {
		return nil, errors.New("the control record needs IDOCTYP")
	}
	out := []byte(xml.Header + "<" + root + ">\n")
	for i, body := range bodies {
		fields := control(i)
		if other := rootOf(fields); other != root {
			return nil, fmt.Errorf("IDoc %d is of type %s, but a packet holds one type, here %s", i+1, other, root)
		}
		if valueOf(fields, "TABNAM") == "" {
			fields = append(slices.Clip(fields), Field{Name: "TABNAM", Value: controlType})
		}
		var err error
		if out, err = builtinLayouts().appendSegments(append(out, `<IDOC BEGIN="1">`...), []Segment{{Type: controlType, Fields: fields}}); err != nil {
			return nil, fmt.Errorf("IDoc %d: %w", i+1, err)
		}
		out = append(append(out, body...), "</IDOC>\n"...)
	}
	return append(out, "</"+root+">\n"...), nil
}

// rootOf names a packet after its extension, if it has one.
func rootOf(control []Field) string {
	return escapeName(cmp.Or(valueOf(control, "CIMTYP"), valueOf(control, "IDOCTYP")))
}

func valueOf(fields []Field, name string) string {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return fields[i].Value
	}
	return ""
}

// escapeName returns the XML element of an SAP name.
func escapeName(name string) string {
	var b strings.Builder
	for i, c := range []byte(name) {
		switch {
		case c == '/':
			b.WriteString("_-")
		case c == '_', 'A' <= c && c <= 'Z', 'a' <= c && c <= 'z', i > 0 && isDigit(c):
			b.WriteByte(c)
		default:
			fmt.Fprintf(&b, "_--%02X", c)
		}
	}
	return b.String()
}

func (c *catalogue) appendSegments(dst []byte, segments []Segment) ([]byte, error) {
	for _, s := range segments {
		l, tag := c.ofType(s.Type), escapeName(s.Type)
		fields := slices.Clone(s.Fields)
		slices.SortStableFunc(fields, func(a, b Field) int { return l.column(a.Name).start - l.column(b.Name).start })
		dst = append(dst, "<"+tag+` SEGMENT="1">`...)
		var err error
		for _, f := range fields {
			if dst, err = l.appendField(dst, f); err != nil {
				return nil, err
			}
		}
		if dst, err = c.appendSegments(dst, s.Children); err != nil {
			return nil, err
		}
		dst = append(dst, "</"+tag+">"...)
	}
	return dst, nil
}

// column gives a field that the layout lacks a place after all others, and the length of a whole segment.
func (l *layout) column(name string) column {
	if i := slices.IndexFunc(l.columns, func(c column) bool { return c.name == name }); i >= 0 {
		return l.columns[i]
	}
	return column{name, l.length(), l.length() + dataLength}
}

func (l *layout) appendField(dst []byte, f Field) ([]byte, error) {
	name, place := l.typ+"."+f.Name, l.column(f.Name)
	// SAP counts UTF-16 code units.
	switch length := len(utf16.Encode([]rune(f.Value))); {
	case f.Keep:
		f.Value = "/"
	case length == 0:
		return dst, nil
	case f.Value == "/" && !isLiteral(f.Name):
		return nil, connectors.Unfitf(name, `the value "/" would tell SAP to keep what it has`)
	case length > place.end-place.start:
		return nil, connectors.Unfitf(name, "the value has %d characters, and the field holds %d", length, place.end-place.start)
	}
	if err := connectors.CheckText(name, f.Value); err != nil {
		return nil, err
	}
	tag := escapeName(f.Name)
	out := bytes.NewBuffer(append(dst, "<"+tag+">"...))
	err := xml.EscapeText(out, []byte(f.Value))
	return append(out.Bytes(), "</"+tag+">"...), err
}
