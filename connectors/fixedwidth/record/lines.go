package record

import (
	"bytes"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// Lines frames text. Blank lines are counted and passed over.
type Lines struct {
	page *codepage.Page
	// end may have a carriage return before it.
	end byte
}

// Lines returns the framing by the line end that a sample has.
func (in *Input) Lines(page *codepage.Page) Lines {
	ends := []byte("\n\r")
	if page.EBCDIC() {
		ends = []byte("\x15\x25\n\r")
	}
	lines, most := Lines{page, ends[0]}, 0
	for _, end := range ends {
		if count := bytes.Count(in.window, []byte{end}); count > most && (end != '\r' || most == 0) {
			lines.end, most = end, count
		}
	}
	return lines
}

// Text returns the framing of a sample of text: lines or, where it has several records and no line end, Fixed.
func (in *Input) Text(page *codepage.Page, length int) Framing {
	lines := in.Lines(page)
	line, rest, ended := bytes.Cut(in.window, []byte{lines.end})
	line = bytes.TrimRight(line, "\r\x1A")
	if len(line) > length && (!ended || in.finished(rest) && len(line)%length == 0) {
		return Fixed{Length: length}
	}
	return lines
}

func (l Lines) cut(s *Scanner, r *Record) error {
	for ; ; s.place.Number++ {
		line, ended, err := l.line(s.in)
		if err != nil {
			return err
		}
		if len(line) == 0 || l.page.Padded(line[:1]) && len(l.page.TrimRight(line)) == 0 || len(line) == 1 && line[0] == endOfFile {
			continue
		}
		if len(line) >= len(s.lineLengths) {
			s.lineLengths = append(s.lineLengths, make([]bool, len(line)+1-len(s.lineLengths))...)
		}
		r.Data, r.Doubtful = line, !ended && !s.lineLengths[len(line)]
		s.lineLengths[len(line)] = true
		return nil
	}
}

func (l Lines) line(in *Input) (line []byte, ended bool, err error) {
	for searched := 0; line == nil; {
		rest := in.peek(searched + 1)
		switch at := bytes.IndexByte(rest[searched:], l.end); {
		case at < 0 && len(rest) > MaxLength, searched+at > MaxLength:
			return nil, false, fmt.Errorf("the line is longer than the limit of %d bytes; is this a text file?", MaxLength)
		case at >= 0:
			line, ended = in.take(searched + at + 1)[:searched+at], true
		case len(rest) > searched:
			searched = len(rest)
		case len(rest) == 0 || !in.Whole():
			return nil, false, in.err
		default:
			line = bytes.TrimSuffix(in.take(len(rest)), []byte{endOfFile})
		}
	}
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line, ended = line[:len(line)-1], true
	}
	return line, ended, nil
}
