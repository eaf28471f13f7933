package idoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// A flatParser reads the records of a file port.
type flatParser struct {
	in          *window
	doc         *document
	offsets     offsets
	definitions map[string]*definition

	lineEnd byte
	// unended says that this IDoc's records follow each other without line ends.
	unended bool
	// What the records so far show of whether the sender drops trailing blanks: a data record has ended in one, a
	// control record has, and a data record has ended short of its layout without one.
	padded, paddedControl, trimmed bool
	// count is the number of records read.
	count int

	// numbered finds a segment of this IDoc by its SEGNUM, and latest the last one of a type.
	numbered map[int]int
	latest   map[string]int
}

// A definition is a record's name and what this file has shown of it.
type definition struct {
	*layout
	name string
	// usual is the length of all its records so far: 0 before the first, and -1 once they differ.
	usual int
}

func (l *layout) endsField(position int) bool {
	return slices.ContainsFunc(l.columns, func(c column) bool { return c.end == position })
}

func newFlatParser(in *window, doc *document, page *codepage.Page, offsets string) *flatParser {
	return &flatParser{in: in, doc: doc, offsets: newOffsets(page, offsets), definitions: map[string]*definition{}}
}

func (p *flatParser) place() string {
	if p.unended || p.lineEnd == '\r' {
		return "record " + strconv.Itoa(p.count+1)
	}
	return "line " + strconv.Itoa(p.in.line())
}

func (p *flatParser) parse() error {
	p.numbered, p.latest = emptied(p.numbered), emptied(p.latest)
	p.in.mark = p.in.pos
	for {
		r, err := p.peekRecord()
		read := len(p.doc.segments)
		switch {
		case errors.Is(err, io.EOF) && read == 1:
			return fmt.Errorf("%w: no data record follows the control record; have it sent again", errCutOff)
		case errors.Is(err, io.EOF) && read > 1, err == nil && r.control && read > 1:
			return nil
		case err != nil:
			return err
		case r.control && read == 1:
			return errors.New("no data record follows the control record; have the file sent again")
		case !r.control && read == 0:
			return fmt.Errorf("the file starts with %s, not with the control record EDI_DC40; is its start missing?",
				excerpt(part(r.text, 0, nameEnd)))
		}
		if err := p.parseRecord(r); err != nil {
			return err
		}
		p.in.pos += r.length
		p.count++
	}
}

func (p *flatParser) definition(r record) *definition {
	name := trimRight(part(r.text, 0, nameEnd))
	if r.control {
		name = []byte(controlType)
	}
	def := p.definitions[string(name)]
	if def == nil {
		def, p.definitions = &definition{name: string(name)}, bounded(p.definitions)
		def.layout = p.doc.layouts.ofDefinition(def.name)
		p.definitions[def.name] = def
	}
	return def
}

func (p *flatParser) parseRecord(r record) error {
	def := p.definition(r)
	f := frame{layout: def.layout, base: headerLength, size: r.size(), whole: r.whole}
	if r.control {
		f.base = 0
	}
	if err := checkNotUTF8(r.text, p.offsets.page); err != nil {
		return err
	}
	g, err := p.offsets.divide(r.text, f)
	if !r.whole {
		// A cut also spoils the evidence for the unit, so it is the cause to name.
		if err := p.checkLast(r, def, g); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	p.noteLength(r, def, len(g.cells))

	parent := top
	if !r.control {
		if parent, err = p.link(r.text, def.layout); err != nil {
			return err
		}
	}
	index, err := p.doc.addSegment(def.layout, parent)
	if err != nil {
		return err
	}
	filled := len(trimRight(r.text))
	for _, c := range f.columns {
		start := g.offset(f.base + c.start)
		if start >= filled {
			return nil
		}
		p.addField(index, c.name, r.text[start:g.offset(f.base+c.end)], c.end-c.start)
	}
	name := surplusField
	if len(f.columns) == 0 {
		name = rawField
	}
	p.addField(index, name, r.text[g.offset(f.base+f.length()):], dataLength)
	return nil
}

func (p *flatParser) addField(segment int, name string, text []byte, width int) {
	if text = trimRight(text); len(text) == 0 {
		return
	}
	d, page, last := p.doc, p.offsets.page, len(text)-1
	start := len(d.text)
	var err error
	d.text, err = appendText(d.text, text, page)
	// A system that counts bytes cuts a long value at the field's end, even in the middle of a character.
	if err != nil && page.DoubleByte() && p.offsets.unit == inBytes && len(text) == width && isLeadByte(text[last]) {
		d.text, err = appendText(d.text, text[:last], page)
	}
	if err != nil {
		d.addFlaw(flaw{segment, name, err.Error(), true})
		return
	}
	d.addField(segment, name, start)
}

// number reads a part of a header, in which blanks are zero.
func number(text []byte) (n int) {
	for _, b := range text {
		if isDigit(b) {
			n = 10*n + int(b-'0')
		}
	}
	return n
}

// link notes the segment that is about to be added and returns its parent. That is the record which PSGNUM names,
// unless the layout knows better: translators leave the numbers blank or fill them with nonsense.
func (p *flatParser) link(header []byte, l *layout) (int, error) {
	segments := p.doc.segments
	own := number(part(header, documentEnd, numberEnd))
	if own == 1 && len(segments) > 1 {
		stated, expected := part(header, nameEnd+3, documentEnd), segments[0].value("DOCNUM")
		if number(stated) != 0 && number(stated) != number(expected) {
			return 0, fmt.Errorf("the records of IDoc number %s have no control record; have the file sent again",
				bytes.TrimSpace(stated))
		}
	}
	parent, named := p.numbered[number(part(header, numberEnd, parentEnd))]
	if !named || !slices.Contains(l.parents, segments[parent].typ) {
		allowed := 0
		for _, typ := range l.parents {
			allowed = max(allowed, p.latest[typ])
		}
		if allowed > 0 {
			parent = allowed
		} else if !named {
			parent = top
		}
	}
	if own != 0 {
		p.numbered[own] = len(segments)
	}
	p.latest[l.typ] = len(segments)
	return parent, nil
}
