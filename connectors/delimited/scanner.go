package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// A scanner splits a file into lines of cells. It consumes a row's bytes only when the next is asked for, so Raw is
// never copied and a row that a stray quote has lengthened can be cut back.
type scanner struct {
	// in is nil where the window holds all the input.
	in        *bufio.Reader
	page      *codepage.Page
	separator byte
	lineEnds  string
	mustEnd   bool
	// width is the number of the header's cells, and headerLine its line. Both are 0 while it is sought.
	width      int
	headerLine int64

	// window is the buffered input from the start of the row.
	window []byte
	atEOF  bool
	at     position
	// No row that starts above the line singleUntil may take in a second line. That keeps the cost of going back linear.
	singleUntil int64

	// run, if set, gets the bytes of each row that is passed.
	run *run

	line    table.Line
	text    []byte
	quoted  []byte
	holes   [][]byte
	damaged bool
	// firstLine is where the row's first line ends.
	firstLine position
	// rowLike counts the row's later lines that have as many separators as a row, and plain the others with text.
	rowLike, plain int
}

// A position is the end of a line.
type position struct {
	number int64
	// end and next are offsets in the window: before the line end and after it.
	end, next int
}

func newScanner(in *bufio.Reader, page *codepage.Page, separator byte) *scanner {
	s := &scanner{in: in, page: page, separator: separator, lineEnds: "\n\r"}
	if page.EBCDIC() {
		s.lineEnds = "\x15\x25\r"
	}
	return s
}

var errTooLong = errors.New("the row is too long")

// pass consumes the bytes of the last row.
func (s *scanner) pass() {
	if s.run != nil {
		s.run.bytes = append(s.run.bytes, s.window[:s.at.next]...)
	}
	if s.in != nil {
		_, _ = s.in.Discard(s.at.next)
	}
	s.window, s.at.next = s.window[s.at.next:], 0
}

func (s *scanner) Next() (*table.Line, error) {
	if s.pass(); s.run != nil && len(s.run.bytes) > s.run.limit {
		return nil, errLongRun
	}
	s.text, s.quoted, s.holes, s.damaged, s.rowLike, s.plain = s.text[:0], s.quoted[:0], s.holes[:0], false, 0, 0
	line := &s.line
	line.Place = connectors.Place{Unit: "line", Number: s.at.number + 1}
	line.Cells, line.Flaws, line.Broken = line.Cells[:0], line.Flaws[:0], ""

	text, err := s.readLine()
	if errors.Is(err, errTooLong) {
		return nil, fmt.Errorf("%s is longer than the limit of %d bytes; is the file delimited text in %s?", line.Place, MaxRow, s.page.Name())
	}
	if err != nil {
		return nil, err
	}
	s.firstLine = s.at
	if err := s.settleQuotes(text, s.split(text)); err != nil {
		return nil, err
	}
	line.Raw, line.Unterminated = s.window[:s.at.end], s.at.end == s.at.next
	if line.Unterminated && s.endsInHalfCharacter(line.Raw) {
		return nil, s.cutOff("ends in half a character")
	}
	if s.damaged {
		s.markDamage()
	} else if s.page.Name() != utf8Name && isUTF8(line.Raw) {
		line.Broken = "its text is UTF-8, not " + s.page.Name() + "; " + advice(s.page)
		line.Flaws = append(line.Flaws, table.Flaw{Cause: line.Broken, Encoding: true})
	}
	if line.Unterminated && s.mustEnd && len(table.Trim(s.text)) > 0 {
		return nil, s.cutOff("has no line end")
	}
	return line, nil
}

func (s *scanner) cutOff(sign string) error {
	return fmt.Errorf("%s %s, so the file was cut off; have it sent again", s.line.Place, sign)
}

// readLine returns the row's next line, decoded and without its end.
func (s *scanner) readLine() ([]byte, error) {
	raw, err := s.cutLine()
	if err != nil {
		return nil, err
	}
	return s.decode(raw), nil
}

func (s *scanner) cutLine() ([]byte, error) {
	start := s.at.next
	end := start
	for {
		window := s.window
		if at := table.LineEnd(window[end:], s.lineEnds); at >= 0 {
			end += at
		} else {
			end = len(window)
		}
		if end > MaxRow {
			return nil, errTooLong
		}
		// The byte after a CR tells whether an LF belongs to it.
		if s.atEOF || end+1 < len(window) || end < len(window) && window[end] != '\r' {
			break
		}
		_, err := s.in.Peek(len(window) + 1)
		if s.atEOF = errors.Is(err, io.EOF); err != nil && !s.atEOF {
			return nil, err
		}
		s.window, _ = s.in.Peek(s.in.Buffered())
	}
	if start == len(s.window) {
		return nil, io.EOF
	}
	next := min(end+1, len(s.window))
	if next < len(s.window) && s.window[end] == '\r' && s.window[next] != '\r' && strings.IndexByte(s.lineEnds, s.window[next]) >= 0 {
		next++
	}
	s.at = position{number: s.at.number + 1, end: end, next: next}
	return s.window[start:end], nil
}

// split fills the line's cells from text, and from later lines while a quote is open. A quote inside a cell that does
// not begin with one is text, as in 5" disc.
func (s *scanner) split(text []byte) error {
	for more := true; more; {
		if len(s.line.Cells) == table.MaxColumns {
			return fmt.Errorf("%s has more than the limit of %d cells", s.line.Place, table.MaxColumns)
		}
		end := s.cellEnd(text)
		cell := text[:end]
		if !table.Bare(cell) {
			cell = table.Trim(cell)
		}
		if len(cell) > 0 && cell[0] == '"' {
			var err error
			if cell, text, err = s.unquote(text[bytes.IndexByte(text, '"')+1:]); err != nil {
				return err
			}
			end = s.cellEnd(text)
			if len(table.Trim(text[:end])) > 0 {
				return errLooseQuote
			}
		}
		if len(cell) > 2 && cell[0] == '=' {
			cell = withoutFormula(cell)
		}
		s.line.Cells = append(s.line.Cells, cell)
		if more = end < len(text); more {
			text = text[end+1:]
		}
	}
	return nil
}

func (s *scanner) cellEnd(text []byte) int {
	if end := bytes.IndexByte(text, s.separator); end >= 0 {
		return end
	}
	return len(text)
}

// withoutFormula undoes ="007", the form that stops Excel from dropping zeros.
func withoutFormula(cell []byte) []byte {
	if cell[1] == '"' && bytes.IndexByte(cell[2:], '"') == len(cell)-3 {
		return table.Trim(cell[2 : len(cell)-1])
	}
	return cell
}
