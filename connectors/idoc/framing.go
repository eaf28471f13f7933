package idoc

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// endOfFile is the byte with which DOS tools end a text file.
const endOfFile = "\x1a"

// longestLine has room for a record of the widest characters and the header of the next.
const longestLine = utf8.UTFMax*recordLength + headerLength

// The parts of a data record's header end at these positions.
const (
	nameEnd     = 30
	documentEnd = 49
	numberEnd   = 55
	parentEnd   = 61
)

// A record is one control or data record, which is valid until the window grows.
type record struct {
	text []byte
	// length includes the line end.
	length  int
	control bool
	// whole says that a line end or another record follows.
	whole bool
}

func (r record) size() int {
	if r.control {
		return controlLength
	}
	return recordLength
}

func (r record) endsBlank() bool { return r.text[len(r.text)-1] == ' ' }

// part returns a part of a header, of which a sender that drops trailing blanks may have left nothing.
func part(text []byte, start, end int) []byte { return text[min(start, len(text)):min(end, len(text))] }

func startsControl(text []byte) bool { return bytes.HasPrefix(text, []byte("EDI_DC")) }

// startsData reports whether text starts with a data record's header: a name and then numbers. Translators leave the
// numbers blank, and then only the name can tell a record from a stray word.
func (p *flatParser) startsData(text []byte) bool {
	name := trimRight(part(text, 0, nameEnd))
	for _, b := range name {
		if (b < 'A' || b > 'Z') && !isDigit(b) && b != '_' && b != '/' {
			return false
		}
	}
	numbers, numbered := part(text, documentEnd, headerLength), false
	for _, b := range numbers {
		if b != ' ' && !isDigit(b) {
			return false
		}
		numbered = numbered || b != ' '
	}
	if len(name) < 3 || isDigit(name[0]) || asciiPrefix(part(text, 0, headerLength)) < min(len(text), headerLength) {
		return false
	}
	return numbered || strings.IndexByte("YZ/", name[0]) >= 0 || series(string(name)) != 0 ||
		len(p.doc.layouts.ofDefinition(string(name)).columns) > 0
}

// peekRecord finds the next record without passing it. It returns io.EOF after the last.
func (p *flatParser) peekRecord() (record, error) {
	for {
		ahead, err := p.in.peek(longestLine)
		if len(ahead) == 0 && err == nil {
			err = io.EOF
		}
		if err != nil {
			return record{}, err
		}
		if p.lineEnd == 0 {
			if p.lineEnd = '\n'; bytes.IndexByte(ahead, '\n') < 0 && bytes.Contains(ahead[:len(ahead)-1], []byte{'\r'}) {
				p.lineEnd = '\r'
			}
		}
		r := record{text: ahead, length: len(ahead)}
		if n := bytes.IndexByte(ahead, p.lineEnd); n >= 0 {
			r = record{text: bytes.TrimRight(ahead[:n], "\r"), length: n + 1, whole: true}
		} else if len(ahead) < longestLine {
			r.text = bytes.TrimSuffix(ahead, []byte(endOfFile))
		}
		switch {
		case len(trimRight(r.text)) == 0:
			p.in.pos += r.length
		case bytes.HasPrefix(r.text, []byte(byteOrderMark)):
			p.in.pos += len(byteOrderMark)
		default:
			r.control = startsControl(r.text)
			return p.delimit(r)
		}
	}
}

// delimit takes the first record of a line. A control record shows whether its IDoc has line ends.
func (p *flatParser) delimit(r record) (record, error) {
	last := !r.whole && r.length < longestLine
	switch {
	case r.control && len(r.text) > len(controlType) && !bytes.HasPrefix(r.text, []byte(controlType)):
		return r, errOldRelease
	case !r.control && !p.startsData(r.text):
		if last && len(r.text) < headerLength && (p.count > 0 || strings.HasPrefix(controlType, string(r.text))) {
			return r, fmt.Errorf("%w in the header of a record, at %s; have it sent again", errCutOff, excerpt(r.text))
		}
		if p.count == 0 {
			return r, fmt.Errorf("the file starts with %s, not with EDI_DC40 or XML; is it an IDoc, and in %s?",
				excerpt(r.text), p.offsets.page.Name())
		}
		return r, fmt.Errorf("%s is not an IDoc record; remove it, or have the file sent again", excerpt(r.text))
	case len(r.text) <= r.size():
		p.unended = p.unended && !r.control
		return r, nil
	}
	if r.control || p.unended {
		for u := range units {
			end := p.offsets.measure(r.text, u).offset(r.size())
			if next := r.text[end:]; startsControl(next) || p.startsData(next) {
				p.unended = true
				return record{text: r.text[:end], length: end, control: r.control, whole: true}, nil
			}
		}
		p.unended = p.unended && !r.control
	}
	filled := trimRight(r.text)
	if (r.whole || last) && (len(filled) <= r.size() || len(p.offsets.measure(filled, inCodePoints).cells) <= r.size()) {
		return r, nil
	}
	if last && len(r.text) < r.size()+headerLength {
		return r, fmt.Errorf("%w in the header of the record after this one; have it sent again", errCutOff)
	}
	return r, fmt.Errorf("neither a line end nor another record follows the %d positions of %s; "+
		"is the file cut off, damaged or in another encoding?", r.size(), excerpt(part(r.text, 0, nameEnd)))
}

// noteLength gathers what checkLast needs to know of the sender's habits.
func (p *flatParser) noteLength(r record, def *definition, n int) {
	if def.usual == 0 {
		def.usual = n
	} else if def.usual != n {
		def.usual = -1
	}
	switch {
	case r.control:
		p.paddedControl = r.endsBlank()
	case r.endsBlank():
		p.padded = true
	case n < headerLength+def.length():
		p.trimmed = true
	}
}

// checkLast refuses a last record that has no line end and may have lost some of its data, which would read as blanks
// and clear stored values. Where nothing shows whether it is whole, only a caller that reads no field gets it.
func (p *flatParser) checkLast(r record, def *definition, g grid) error {
	n, full := len(g.cells), headerLength+def.length()
	known := len(def.columns) > 0
	// The layout of another version does not say how long this one is, only that it ends where a field does.
	otherVersion := def.name != def.definition && (n > full || def.endsField(n-headerLength))
	padded := p.padded || r.endsBlank()
	var cut bool
	switch {
	case r.control || n < headerLength || r.text[len(r.text)-1] == '\r', p.unended && n > recordLength && !r.endsBlank():
		cut = true
	case n >= recordLength, p.offsets.lead <= 0 && p.fullInSomeUnit(r):
		return nil
	case p.unended, padded && n < def.usual:
		cut = true
	case known && n == full, padded && n == def.usual && (!known || otherVersion):
		return nil
	default:
		cut = known && !otherVersion && (padded || p.paddedControl && !p.trimmed)
	}
	if cut {
		return fmt.Errorf("%w: its last record, %s, stops after %d positions with no line end; have it sent again",
			errCutOff, def.name, n)
	}
	if len(p.doc.wanted.fields) > 0 {
		return fmt.Errorf("the file may be cut off: its last record, %s, stops after %d positions with no line end; "+
			"have it sent again or, if it is complete, end the line", def.name, n)
	}
	return nil
}

func (p *flatParser) fullInSomeUnit(r record) bool {
	return len(r.text) == recordLength || utf8.RuneCount(r.text) == recordLength ||
		len(p.offsets.measure(r.text, inCharacters).cells) == recordLength
}
