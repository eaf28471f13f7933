package idoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// An xmlParser reads SAP's XML and BizTalk's, inside whatever envelope.
type xmlParser struct {
	scanner
	doc  *document
	page *codepage.Page
	// marked says that a byte-order mark has settled the encoding.
	marked bool
	tags   map[string]*tag
	// around holds the open elements outside any IDoc.
	around []string
	// previous is the kind of the last tag outside any IDoc, and stray the complaint about text that has followed it.
	previous tokenKind
	stray    error
	// found says that the file had an IDoc, and foreign that it had other elements under its root.
	found, foreign bool
	bizTalk        bool
}

// A tag is an element's name without its prefix and escapes.
type tag struct {
	name string
	// asType and asDefinition are its layout in SAP's dialect and in BizTalk's, once it has named a segment.
	asType, asDefinition *layout
}

func newXMLParser(in *window, doc *document, page *codepage.Page, marked bool) *xmlParser {
	return &xmlParser{scanner: scanner{in: in, inProlog: true}, doc: doc, page: page, marked: marked, tags: make(map[string]*tag, 48)}
}

func (p *xmlParser) place() string { return "line " + strconv.Itoa(p.in.line()) }

var (
	escapedByte = regexp.MustCompile(`_--([2-7][0-9A-Fa-f])|_x00([2-7][0-9A-Fa-f])_`)
	// Release 4.6 wrote /CWM/TARA as _CWM-TARA.
	oldNamespace = regexp.MustCompile(`^_(\w+)-([^-]*)$`)
)

// unescapeName returns the SAP name of an XML element.
func unescapeName(name string) string {
	if !strings.ContainsAny(name, "-x") {
		return name
	}
	name = escapedByte.ReplaceAllStringFunc(name, func(escape string) string {
		b, _ := strconv.ParseUint(strings.Trim(escape, "_-x"), 16, 8)
		return string(rune(b))
	})
	return oldNamespace.ReplaceAllString(strings.ReplaceAll(name, "_-", "/"), "/$1/$2")
}

// tag returns the name of the start tag just scanned.
func (p *xmlParser) tag() *tag {
	t := p.tags[string(p.data)]
	if t == nil {
		local := p.data[bytes.IndexByte(p.data, ':')+1:]
		t, p.tags = &tag{name: unescapeName(strings.ToValidUTF8(string(local), "?"))}, bounded(p.tags)
		p.tags[string(p.data)] = t
	}
	return t
}

func (p *xmlParser) parse() error {
	for {
		p.in.mark = p.in.pos
		err := p.next()
		if errors.Is(err, io.EOF) && p.foreign && !p.found {
			return errors.New("the XML has no IDOC element; is it an IDoc?")
		}
		if err != nil {
			return err
		}
		switch p.kind {
		case declaration:
			if !p.marked && len(p.data) > 0 {
				p.page, err = lookupPage(string(p.data))
			}
		case characters, cdata:
			// Files joined end to end keep their byte-order marks.
			if text := trim(p.data); len(text) > 0 && string(text) != byteOrderMark {
				p.stray = errStray(text)
			}
		case endTag:
			// An envelope may have fields of its own.
			if p.previous != startTag {
				err = p.stray
			}
			p.around, p.previous, p.stray = p.around[:len(p.around)-1], endTag, nil
		case startTag:
			name := p.tag().name
			switch {
			case p.stray != nil:
				return p.stray
			case name == "IDOC" || name == "idocData":
				return p.parseIDoc(name != "IDOC")
			case p.segment || isControl(name):
				return fmt.Errorf("the segment %s stands outside any IDOC element", name)
			}
			p.around, p.previous, p.foreign = append(p.around, name), startTag, p.foreign || len(p.around) > 0
		}
		if err != nil {
			return err
		}
	}
}

func (p *xmlParser) parseIDoc(bizTalk bool) error {
	p.in.mark = p.in.pos - p.length
	p.found, p.bizTalk, p.previous, p.doc.root = true, bizTalk, endTag, ""
	if len(p.around) > 0 {
		p.doc.root = p.around[len(p.around)-1]
	}
	if err := p.nextTag(); err != nil {
		return err
	}
	if p.kind != startTag || !isControl(p.tag().name) {
		return errors.New("the IDoc does not start with the control record EDI_DC40")
	}
	return p.parseSiblings(top, false)
}

// nextTag passes over white space to a start or end tag.
func (p *xmlParser) nextTag() error {
	for {
		if err := p.next(); err != nil || p.kind == startTag || p.kind == endTag {
			return err
		}
		if len(trim(p.data)) > 0 {
			return errStray(p.data)
		}
	}
}

// parseSiblings reads elements from the tag just scanned up to the end of the one around them. In a BizTalk group the
// first segment is the parent of the others.
func (p *xmlParser) parseSiblings(parent int, group bool) error {
	head := top
	for p.kind == startTag {
		t, under := p.tag(), parent
		if head != top && p.layout(t) != p.doc.segments[head].layout {
			under = head
		}
		index, err := p.parseElement(t, under, p.segment || group || parent == top)
		if err != nil {
			return err
		}
		if group && under == parent {
			head = index
		}
		if err := p.nextTag(); err != nil {
			return err
		}
	}
	return nil
}

// parseElement reads a field, a segment or a group, from after its start tag. Hand-made files leave out the attribute
// SEGMENT, so any element with children is no field. It returns the index of a segment, and top for the others.
func (p *xmlParser) parseElement(t *tag, parent int, isSegment bool) (int, error) {
	d := p.doc
	start := len(d.text)
	undecodable, err := p.parseText()
	switch {
	case err != nil:
		return top, err
	case p.kind == endTag && !isSegment:
		return top, p.addField(parent, t.name, start, undecodable)
	case undecodable != nil || len(trim(d.text[start:])) > 0:
		return top, errStray(d.text[start:])
	case p.bizTalk && strings.HasSuffix(t.name, "GRP"):
		return top, p.parseSiblings(parent, true)
	case t.name == "EDI_DC":
		return top, errOldRelease
	case t.name == "IDOC" || isControl(t.name) && len(d.segments) > 0:
		return top, fmt.Errorf("%s stands inside another IDoc; is the file damaged?", t.name)
	case parent == 0:
		return top, fmt.Errorf("the segment %s stands inside the control record", t.name)
	}
	d.text = d.text[:start]
	index, err := d.addSegment(p.layout(t), parent)
	if err != nil {
		return top, err
	}
	return index, p.parseSiblings(index, false)
}

// parseText appends the text up to the next tag to the document's, and says why if some is not in the code page.
func (p *xmlParser) parseText() (undecodable, err error) {
	d := p.doc
	for {
		if err := p.next(); err != nil || p.kind == startTag || p.kind == endTag {
			return undecodable, err
		}
		if p.kind == declaration {
			return nil, errors.New("a new file starts inside the IDoc, so the one before it is cut off")
		}
		start := len(d.text)
		if d.text, err = appendText(d.text, p.data, p.page); err != nil {
			undecodable = err
		}
		text, err := unescape(d.text[start:], p.kind)
		if err != nil {
			return nil, err
		}
		d.text = d.text[:start+len(text)]
	}
}

func (p *xmlParser) addField(segment int, name string, start int, undecodable error) error {
	switch {
	case len(p.doc.segments[segment].fields) == maxFields:
		return fmt.Errorf("%s has more than the limit of %d fields", p.doc.segments[segment].typ, maxFields)
	case undecodable != nil:
		p.doc.addFlaw(flaw{segment, name, undecodable.Error(), true})
	// BizTalk repeats the flat record's header in these.
	case !strings.HasPrefix(name, "DATAHEADERCOLUMN_"):
		p.doc.addField(segment, name, start)
	}
	return nil
}

func (p *xmlParser) layout(t *tag) *layout {
	if t.asType == nil {
		layouts := p.doc.layouts
		t.asType, t.asDefinition = layouts.ofType(t.name), layouts.ofDefinition(t.name)
		if isControl(t.name) {
			t.asDefinition = layouts.ofType(controlType)
		}
		if isControl(t.name) || series(t.name) == '2' {
			t.asType = t.asDefinition
		}
	}
	if p.bizTalk {
		return t.asDefinition
	}
	return t.asType
}
