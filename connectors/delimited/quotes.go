package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nayose-mdm/nayose/connectors/table"
)

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errLooseQuote = errors.New("text follows a closing quote")
)

// unquote reads a cell from after its opening quote, and returns it and the rest of the line on which it ends.
// Each line break in the cell becomes an LF.
func (s *scanner) unquote(text []byte) (cell, rest []byte, err error) {
	start := len(s.quoted)
	for {
		part, after, found := bytes.Cut(text, []byte{'"'})
		s.quoted = append(s.quoted, part...)
		switch {
		case found && (len(after) == 0 || after[0] != '"'):
			return table.Trim(s.quoted[start:]), after, nil
		case found:
			s.quoted, text = append(s.quoted, '"'), after[1:]
		case s.line.Place.Number < s.singleUntil:
			return nil, nil, errOpenQuote
		default:
			if text, err = s.readLine(); err != nil {
				return nil, nil, err
			}
			s.quoted = append(s.quoted, '\n')
			if s.isRowLike(text) {
				s.rowLike++
			} else if len(text) > 0 {
				s.plain++
			}
		}
	}
}

// isRowLike reports whether a line has the separators of a whole row. Above the header, any line may be a row.
func (s *scanner) isRowLike(text []byte) bool {
	return s.line.Place.Number < s.headerLine || bytes.Count(text, []byte{s.separator})+1 >= s.width
}

// settleQuotes decides what becomes of a row whose splitting ended in err. Where the lines that a quote took in look
// like rows, the quote is a stray one: it spoils its own line and the others are read again.
func (s *scanner) settleQuotes(firstLine []byte, err error) error {
	const fix = `; close the quote, and double any quote inside a quoted cell`
	line := &s.line
	swallowed := s.rowLike > 0 && s.rowLike >= s.plain
	atEOF, tooLong := errors.Is(err, io.EOF), errors.Is(err, errTooLong)
	switch {
	case err == nil:
		// A second stray quote can close the first. Nothing tells that from a real cell, so no line is believed.
		if swallowed && line.Place.Number >= s.headerLine && s.width > 1 && s.isRowLike(firstLine) {
			line.Broken = fmt.Sprintf("a quoted cell runs on to line %d, over lines that look like rows; "+
				"remove the stray quotes, or the line breaks if they belong to the cell", s.at.number)
		}
	case !atEOF && !tooLong && !errors.Is(err, errOpenQuote) && !errors.Is(err, errLooseQuote):
		return err
	case swallowed:
		s.singleUntil, s.at = s.at.number, s.firstLine
		line.Broken = errOpenQuote.Error() + fix
	case atEOF:
		return fmt.Errorf("%s opens a quote and the file ends inside it, so the file was cut off or the quote is a stray one; "+
			"have it sent again, or close the quote", line.Place)
	case tooLong:
		return fmt.Errorf("%s opens a quote that is not closed within the limit of %d bytes%s", line.Place, MaxRow, fix)
	case s.at != s.firstLine:
		line.Broken = fmt.Sprintf("%s in line %d%s", err, s.at.number, fix)
	default:
		line.Broken = err.Error() + fix
	}
	return nil
}
