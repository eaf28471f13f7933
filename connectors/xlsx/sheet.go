package xlsx

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// maxSheet is the most bytes that a sheet may unpack to.
const maxSheet = 4 << 30

// A sheet streams the rows of one tab.
type sheet struct {
	book   *workbook
	name   string
	tokens *tokens
	ended  bool
	// waiting has the merges that begin below the row, and open those that cover it.
	waiting []merge
	open    []openMerge
	// widest and rows give the size of the grid so far.
	widest, rows int

	line table.Line
	// cells is in the order of the columns, and ends at the last with a value or a flaw.
	cells        []cell
	text, stored []byte
}

type cell struct {
	value []byte
	kind  connectors.Kind
	flaw  string
}

func (b *workbook) openSheet(t *tab) (*sheet, error) {
	if t.merges == nil {
		in, err := b.open(t.part, maxSheet)
		if err != nil {
			return nil, err
		}
		if t.merges, err = findMerges(in); err != nil {
			return nil, fmt.Errorf("sheet %q: %w", t.name, err)
		}
	}
	in, err := b.open(t.part, maxSheet)
	if err != nil {
		return nil, err
	}
	s := &sheet{book: b, name: t.name, tokens: newTokens(in), waiting: t.merges}
	s.line = table.Line{Place: connectors.Place{Unit: "row"}, Addressed: true}
	return s, nil
}

var errTooLarge = fmt.Errorf("the sheet's rows times its columns are past the limit of %d; delete stray cells far to the right", MaxCells)

func (s *sheet) Next() (*table.Line, error) {
	err := s.readRow()
	if err == nil {
		err = s.spreadMerges()
	}
	if err == nil {
		err = s.makeLine()
	}
	switch {
	case err == nil:
		return &s.line, nil
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case errors.Is(err, errTooLong) || errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("sheet %q, %s: %w", s.name, s.line.Place, err)
	}
	return nil, damaged(fmt.Errorf("sheet %q, %s: %w", s.name, s.line.Place, err))
}

// makeLine gives the row's values, with tabs between them, as its raw form: its XML says little without the workbook.
func (s *sheet) makeLine() error {
	line := &s.line
	line.Raw, line.Cells, line.Kinds, line.Flaws = line.Raw[:0], line.Cells[:0], line.Kinds[:0], line.Flaws[:0]
	for i, c := range s.cells {
		if i > 0 {
			line.Raw = append(line.Raw, '\t')
		}
		if line.Raw = append(line.Raw, c.value...); len(line.Raw) > MaxRow {
			return errTooLong
		}
		if table.HasLoss(c.value) {
			c = cell{flaw: table.Loss}
		}
		if c.flaw != "" {
			line.Flaws = append(line.Flaws, table.Flaw{Column: i, Cause: c.flaw})
		}
		line.Cells, line.Kinds = append(line.Cells, c.value), append(line.Kinds, c.kind)
	}
	s.widest, s.rows = max(s.widest, len(s.cells)), s.rows+1
	if s.widest*s.rows > MaxCells {
		return errTooLarge
	}
	return nil
}

func (s *sheet) readRow() error {
	s.cells, s.text = s.cells[:0], s.text[:0]
	for column := 0; !s.ended; {
		token, err := s.tokens.within()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "row":
				err = s.numberRow(attribute(token, "r"))
			case "c":
				if column, err = nextColumn(column, attribute(token, "r")); err == nil {
					err = s.readCell(token, column-1)
				}
			}
			if err != nil {
				return err
			}
		case xml.EndElement:
			if token.Name.Local == "row" {
				return nil
			}
			s.ended = token.Name.Local == "sheetData" || token.Name.Local == "worksheet"
		}
	}
	return io.EOF
}

// numberRow counts on where a row does not state its number, as nextColumn does for a cell.
func (s *sheet) numberRow(stated string) (err error) {
	number := s.line.Place.Number + 1
	if stated != "" {
		number, err = strconv.ParseInt(stated, 10, 32)
	}
	if err != nil || number <= s.line.Place.Number {
		return fmt.Errorf("the next row is numbered %.20q", stated)
	}
	s.line.Place.Number = number
	return nil
}

func nextColumn(last int, address string) (column int, err error) {
	column = last + 1
	if address != "" {
		column, _, err = excelize.CellNameToCoordinates(address)
	}
	if err != nil || column <= last || column > table.MaxColumns {
		return 0, fmt.Errorf("the cell %.20q is out of place", address)
	}
	return column, nil
}

func (s *sheet) readCell(element xml.StartElement, column int) error {
	s.stored = s.stored[:0]
	hasFormula, hasValue := false, false
	for {
		token, err := s.tokens.within()
		if start, ok := token.(xml.StartElement); ok {
			switch name := start.Name.Local; name {
			case "f":
				hasFormula = true
			case "v", "is":
				hasValue = true
				s.stored, err = s.tokens.appendText(s.stored[:0], name)
			}
		}
		if err != nil {
			return err
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "c" {
			break
		}
	}

	var c cell
	var err error
	start := len(s.text)
	switch kind := attribute(element, "t"); {
	case len(s.stored) == 0 && hasFormula && (!hasValue || kind != "str"):
		c.flaw = "its formula has never been worked out; open the workbook in Excel and save it"
	case len(s.stored) == 0:
		return nil
	case kind == "s":
		c.value, err = s.book.strings.at(s.stored)
	case kind == "e":
		c.flaw = table.ErrorValue(s.stored)
	case kind == "b":
		c.value = []byte("TRUE")
		if truth, _ := strconv.ParseBool(string(s.stored)); !truth {
			c.value = []byte("FALSE")
		}
	case kind == "d":
		s.text = appendISODate(s.text, s.stored)
	case kind == "str" || kind == "inlineStr":
		s.text = append(s.text, s.stored...)
	default:
		s.text, c.kind, c.flaw = s.book.appendNumber(s.text, s.stored, s.book.style(attribute(element, "s")))
	}
	if c.flaw != "" {
		s.text = append(s.text, s.stored...)
	}
	if len(s.text) > MaxRow {
		return errTooLong
	}
	if c.value == nil {
		c.value = s.text[start:]
	}
	*s.cellAt(column) = c
	return err
}

func (s *sheet) cellAt(column int) *cell {
	for len(s.cells) <= column {
		s.cells = append(s.cells, cell{})
	}
	return &s.cells[column]
}

// style returns the general format for a style that the workbook lacks.
func (b *workbook) style(number string) numberFormat {
	if i, err := strconv.Atoi(cmp.Or(number, "0")); err == nil && 0 <= i && i < len(b.styles) {
		return b.styles[i]
	}
	return numberFormat{}
}
