package report

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/model"
)

const (
	// measuredRows is how many of a listing's first rows set the widths of its columns.
	measuredRows = 500
	// excelDigits is how many digits of a number Excel keeps.
	excelDigits = 15
	// longestName leaves room for a sheet's number within Excel's 31 characters.
	longestName = 24
)

func (l Listing) writeWorkbook(w io.Writer) error { return l.writeSheets(w, excelize.TotalRows) }

// writeSheets starts another sheet whenever one has sheetRows. How many there are is known only at the end, so the parts
// that list them come last in the archive.
func (l Listing) writeSheets(w io.Writer, sheetRows int) error {
	file := excelize.NewFile()
	defer file.Close()
	styles, err := newStyles(file, English, 0)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%.*s", longestName, l.Name)
	if err := errors.Join(file.SetDefaultFont(English.font()), file.SetSheetName(file.GetSheetName(0), name)); err != nil {
		return err
	}
	next, stop := iter.Pull2(l.Rows)
	defer stop()
	rows := &cellQueue{columns: l.Columns, next: next}
	header, widths := rows.measure()
	full, written := newArchive(w), map[string]bool{}
	for n := 1; rows.err == nil; n++ {
		s := sheet{name: name, widths: widths, rows: rows.take(header, sheetRows-1)}
		if n > 1 {
			s.name = fmt.Sprintf("%s (%d)", name, n)
		}
		if err := s.setUpListing(file); err != nil {
			return err
		}
		empty, err := partsOf(file)
		if err != nil {
			return err
		}
		if err := fill(full, empty, sheetPart(n), s, styles); err != nil {
			return err
		}
		if written[sheetPart(n)] = true; rows.holds(1) || rows.err != nil {
			continue
		}
		for _, part := range empty.File {
			if !written[part.Name] {
				err = errors.Join(err, full.Copy(part))
			}
		}
		return errors.Join(err, full.Close())
	}
	return rows.err
}

// setUpListing adds a sheet whose length is not known, with its header and first column frozen.
func (s sheet) setUpListing(file *excelize.File) error {
	s.header, s.leading = 1, 1
	if err := s.add(file); err != nil {
		return err
	}
	return errors.Join(
		file.SetSheetDimension(s.name, ""), s.freeze(file),
		file.AddIgnoredErrors(s.name, fmt.Sprint("A1:", columnName(len(s.widths)), excelize.TotalRows), excelize.IgnoredErrorsNumberStoredAsText),
	)
}

// A cellQueue turns a listing's rows into cells, and can look ahead.
type cellQueue struct {
	columns model.Attributes
	next    func() ([]string, error, bool)
	ahead   [][]cell
	// err is why the rows ended early.
	err error
}

// holds reads ahead, and reports whether n rows are left.
func (q *cellQueue) holds(n int) bool {
	for len(q.ahead) < n && q.err == nil {
		values, err, more := q.next()
		if q.err = err; !more || err != nil {
			break
		}
		cells := make([]cell, len(values))
		for i, column := range q.columns {
			cells[i] = cellOf(column, values[i])
		}
		q.ahead = append(q.ahead, cells)
	}
	return len(q.ahead) >= n
}

// take yields the header and up to n rows.
func (q *cellQueue) take(header []cell, n int) iter.Seq[row] {
	return func(yield func(row) bool) {
		if !yield(row{header, rowHeight}) {
			return
		}
		for ; n > 0 && q.holds(1) && yield(row{cells: q.ahead[0]}); n-- {
			q.ahead = q.ahead[1:]
		}
	}
}

func (q *cellQueue) measure() (header []cell, widths []int) {
	q.holds(measuredRows)
	for i, column := range q.columns {
		name := text(column.Name).in(heading)
		if !cellOf(column, "").format.isText() {
			name.look = figureHeading
		}
		// Later rows may have a date or a number where these have none.
		width := max(name.room(0)+padding, date(model.LastDate).room(0))
		for _, cells := range q.ahead {
			width = max(width, cells[i].room(0))
		}
		header, widths = append(header, name), append(widths, width)
	}
	return header, widths
}

// cellOf gives a value its type's cell. A number that Excel would round stays text.
func cellOf(column *model.Attribute, value string) cell {
	switch {
	case column.Type == model.TypeDate:
		day, _ := model.ParseDate(value) // Only a blank is no date.
		return date(day)
	case column.Type == model.TypeFlag:
		return cell{value: map[string]string{"true": "1", "false": "0"}[value], format: asFlag}
	case !column.Numeric():
		return text(joined(value))
	case len(strings.Trim(strings.Replace(value, ".", "", 1), "-0")) > excelDigits:
		return text(value).in(figureText)
	case column.Type == model.TypeMoney:
		return cell{value: value, format: asPrice}
	case strings.Contains(value, "."):
		return cell{value: value, format: asMeasure}
	}
	return cell{value: value, format: asCount}
}
