package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
)

type reader struct {
	*table.Reader
	lines *scanner
}

type share struct {
	*table.Reader
	whole reader
	run   run
}

// A run collects the bytes of the rows that a scanner passes.
type run struct {
	bytes []byte
	limit int
}

var errLongRun = errors.New("no row ends the run")

// Share implements connectors.Sharer.
func (r reader) Share() connectors.Share { return &share{whole: r} }

func (s *share) Take(size int) bool {
	whole := s.whole.lines
	whole.run = nil
	whole.pass()
	lines := newScanner(nil, whole.page, whole.separator)
	lines.mustEnd, lines.width, lines.headerLine, lines.at.number = whole.mustEnd, whole.width, whole.headerLine, whole.at.number
	lines.singleUntil, s.Reader = whole.singleUntil, s.whole.Fork(lines)

	s.run = run{s.run.bytes[:0], size + 4*MaxRow}
	whole.run = &s.run
	if s.seekEnd(size) != nil {
		// The share reads the rest of the file, and so meets its end or its error by itself.
		lines.in = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(s.run.bytes), whole.in), MaxRow+2)
		return false
	}
	whole.pass()
	lines.window, lines.atEOF = s.run.bytes, true
	return true
}

// seekEnd moves on by size bytes, and then past a row of data. Nothing above such a row bears on what is below it, so
// only the run's last rows need to be sorted from titles and totals.
func (s *share) seekEnd(size int) error {
	whole := s.whole.lines
	for whole.at.number >= whole.headerLine && len(s.run.bytes) < size {
		if err := whole.skim(); err != nil {
			return err
		}
	}
	for {
		row, err := s.whole.Next()
		// The run must hold all the lines that a stray quote has made its rows look at.
		if err != nil || row.Skip == "" && whole.at.number >= max(whole.headerLine, whole.singleUntil) {
			return err
		}
	}
}

// skim passes a row, and splits it only if it could have several lines.
func (s *scanner) skim() error {
	s.pass()
	before := s.at
	raw, err := s.cutLine()
	if err != nil || !s.page.EBCDIC() && !mayOpenQuote(raw, s.separator) {
		return err
	}
	s.at = before
	_, err = s.Next()
	return err
}

// mayOpenQuote is false only for a line that leaves no quote open. The quote that stays open would start the line's
// last run of an odd number of quotes, and have nothing but padding between itself and a separator.
func mayOpenQuote(raw []byte, separator byte) bool {
	if bytes.IndexByte(raw, '"') < 0 {
		return false
	}
	for {
		last := bytes.LastIndexByte(raw, '"')
		if last < 0 {
			return false
		}
		if raw = bytes.TrimRight(raw[:last], `"`); (last-len(raw))%2 == 0 {
			cell := bytes.TrimLeft(raw[bytes.LastIndexByte(raw, separator)+1:], " ")
			return len(cell) == 0 || cell[0] < ' ' || cell[0] > '~'
		}
	}
}
