package idoc

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parserText reads WE60's "parser" export: lines of a keyword and a value.
type parserText struct {
	layouts []*layout
	// heads holds the first segment of each open group, which is the parent of the rest of it.
	heads   []*layout
	segment *layout
}

func parseParserText(export []byte) ([]*layout, error) {
	var p parserText
	for i, line := range strings.Split(string(export), "\n") {
		words := append(strings.Fields(line), "", "")
		if err := p.read(words[0], words[1]); err != nil {
			return nil, fmt.Errorf("line %d: %w; export it from WE60 again", i+1, err)
		}
	}
	if p.segment != nil || len(p.heads) > 0 {
		return nil, fmt.Errorf("%w inside a segment or group; export it from WE60 again", errCutOff)
	}
	return p.layouts, nil
}

func (p *parserText) read(keyword, value string) error {
	switch keyword {
	case "BEGIN_GROUP":
		p.heads = append(p.heads, nil)
	case "END_GROUP":
		if len(p.heads) == 0 {
			return errors.New("END_GROUP closes no group")
		}
		p.heads = p.heads[:len(p.heads)-1]
	case "BEGIN_SEGMENT":
		p.segment = &layout{definition: value, typ: asType(withoutVersion(value))}
	case "SEGMENTTYPE":
		if p.segment == nil {
			p.segment = &layout{}
		}
		p.segment.typ = value
	case "END_SEGMENT":
		return p.endSegment()
	case "NAME":
		if p.segment != nil {
			p.segment.appendColumn(value, 0)
		}
	case "LENGTH", "CHARACTER_FIRST", "BYTE_FIRST", "CHARACTER_LAST", "BYTE_LAST":
		if p.segment != nil && len(p.segment.columns) > 0 {
			return position(&p.segment.columns[len(p.segment.columns)-1], keyword, value)
		}
	}
	return nil
}

// position applies a length, or a position that counts from 1 and includes the record's header.
func position(c *column, keyword, value string) error {
	n, err := strconv.ParseUint(value, 10, 16)
	switch {
	case err != nil:
		return fmt.Errorf("%s of %s is %q, not a position", keyword, c.name, value)
	case keyword == "LENGTH":
		c.end = c.start + int(n)
	case strings.HasSuffix(keyword, "_FIRST"):
		c.start = int(n) - 1 - headerLength
	default:
		c.end = int(n) - headerLength
	}
	return nil
}

func (p *parserText) endSegment() error {
	l := p.segment
	if l == nil {
		return errors.New("END_SEGMENT closes no segment")
	}
	end := 0
	for _, c := range l.columns {
		if c.start < end || c.end <= c.start {
			return fmt.Errorf("field %s of %s has no place of its own in the record", c.name, l.typ)
		}
		end = c.end
	}
	l.parents = []string{""}
	for _, head := range p.heads {
		if head != nil {
			l.parents[0] = head.typ
		}
	}
	if n := len(p.heads); n > 0 && p.heads[n-1] == nil {
		p.heads[n-1] = l
	}
	p.layouts, p.segment = append(p.layouts, l), nil
	return nil
}

var (
	cStruct = regexp.MustCompile(`(?s)typedef\s+struct\s+([\w/]+)[^{]*\{(.*?)\}`)
	cField  = regexp.MustCompile(`(?i)char\s+([\w/]+)\s*(?:\[\s*(\d{1,4})\s*\])?\s*;`)
	cRemark = regexp.MustCompile(`(?s)/\*.*?\*/`)
)

// parseCHeader reads WE60's C header, which has fields but no nesting.
func parseCHeader(export []byte) ([]*layout, error) {
	var layouts []*layout
	for _, segment := range cStruct.FindAllStringSubmatch(cRemark.ReplaceAllString(string(export), " "), -1) {
		l := &layout{typ: strings.ToUpper(segment[1])}
		if series(l.typ) == '2' {
			l.typ, l.definition = asType(withoutVersion(l.typ)), l.typ
		}
		for _, field := range cField.FindAllStringSubmatch(segment[2], -1) {
			length, _ := strconv.Atoi(field[2])
			l.appendColumn(strings.ToUpper(field[1]), max(length, 1))
		}
		layouts = append(layouts, l)
	}
	return layouts, nil
}

// A schema is an XSD, or a WSDL that holds some.
type schema struct {
	Elements     []schemaElement `xml:"element"`
	ComplexTypes []complexType   `xml:"complexType"`
	SimpleTypes  []simpleType    `xml:"simpleType"`
	Schemas      []schema        `xml:"types>schema"`
}

type schemaElement struct {
	Name    string       `xml:"name,attr"`
	Type    string       `xml:"type,attr"`
	Ref     string       `xml:"ref,attr"`
	Complex *complexType `xml:"complexType"`
	Simple  simpleType   `xml:"simpleType"`
}

type complexType struct {
	Name     string          `xml:"name,attr"`
	Elements []schemaElement `xml:"sequence>element"`
}

type simpleType struct {
	Name      string `xml:"name,attr"`
	MaxLength facet  `xml:"restriction>maxLength"`
	Length    facet  `xml:"restriction>length"`
}

type facet struct {
	Value uint16 `xml:"value,attr"`
}

// schemaWalk finds segments by following elements and named types from the top of a schema.
type schemaWalk struct {
	elements map[string]schemaElement
	complex  map[string]*complexType
	simple   map[string]simpleType
	// visited ends the recursion of types that contain themselves.
	visited map[schemaVisit]bool
	layouts []*layout
}

type schemaVisit struct {
	content *complexType
	typ     string
}

func parseSchema(export []byte) ([]*layout, error) {
	var root schema
	decoder := xml.NewDecoder(bytes.NewReader(export))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("%w; export it from WE60 again", err)
	}
	w := schemaWalk{
		elements: map[string]schemaElement{}, complex: map[string]*complexType{}, simple: map[string]simpleType{},
		visited: map[schemaVisit]bool{},
	}
	var top []schemaElement
	for _, s := range append(root.Schemas, root) {
		top = append(top, s.Elements...)
		for _, e := range s.Elements {
			w.elements[e.Name] = e
		}
		for i, t := range s.ComplexTypes {
			w.complex[t.Name] = &s.ComplexTypes[i]
		}
		for _, t := range s.SimpleTypes {
			w.simple[t.Name] = t
		}
	}
	for _, e := range top {
		w.walk(w.resolve(e), nil)
	}
	return w.layouts, nil
}

// resolve returns an element with its reference and its named type written in.
func (w *schemaWalk) resolve(e schemaElement) schemaElement {
	local := func(name string) string { return name[strings.IndexByte(name, ':')+1:] }
	if e.Ref != "" {
		e = w.elements[local(e.Ref)]
	}
	if e.Type != "" {
		e.Complex, e.Simple = w.complex[local(e.Type)], w.simple[local(e.Type)]
	}
	return e
}

// walk adds the segments in and under e. Parents is nil until an element has held a control record.
func (w *schemaWalk) walk(e schemaElement, parents []string) {
	if e.Complex == nil {
		return
	}
	l := &layout{typ: unescapeName(e.Name), parents: parents}
	var below []string
	if parents != nil {
		w.layouts, below = append(w.layouts, l), []string{l.typ}
	} else if slices.ContainsFunc(e.Complex.Elements, func(c schemaElement) bool { return isControl(w.resolve(c).Name) }) {
		below = []string{""}
	}
	visit := schemaVisit{content: e.Complex}
	if parents != nil {
		visit.typ = l.typ
	}
	if w.visited[visit] {
		return
	}
	w.visited[visit] = true
	// After a field of unknown length no offset is known, so the layout ends there.
	placed := true
	for _, child := range e.Complex.Elements {
		if child = w.resolve(child); child.Complex != nil {
			w.walk(child, below)
			continue
		}
		length := cmp.Or(child.Simple.MaxLength.Value, child.Simple.Length.Value)
		if placed = placed && length > 0; placed {
			l.appendColumn(unescapeName(child.Name), int(length))
		}
	}
}
