package report

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// A column says how a record of type T shows under one heading.
type column[T any] struct {
	heading string
	value   func(*T) cell
	// summed columns show in the table's totals too.
	summed bool
}

func shown[T any](heading string, value func(*T) cell) column[T] {
	return column[T]{heading: heading, value: value}
}

func summed[T any](heading string, value func(*T) cell) column[T] {
	return column[T]{heading: heading, value: value, summed: true}
}

// through makes columns of a record's part into columns of the record.
func through[T, Part any](part func(*T) *Part, columns ...column[Part]) []column[T] {
	lifted := make([]column[T], len(columns))
	for i, c := range columns {
		lifted[i] = column[T]{c.heading, func(record *T) cell { return c.value(part(record)) }, c.summed}
	}
	return lifted
}

// A table is a list of records under a header, on as many sheets as it needs.
type table[T any] struct {
	name, title string
	// note tells a reader how to read the table.
	note    string
	columns []column[T]
	// leading is how many columns name a record.
	leading int
	records []T
	// totals close the last sheet, a blank row apart so that sorting and filtering leave them alone.
	totals []labelled[T]
}

type labelled[T any] struct {
	label  string
	record T
}

const (
	headerRow = 5

	titleHeight, headerHeight, rowHeight, gapHeight = 28, 32, 18, 6

	// padding is the room that a cell's indent takes, and filterButton that of the button in a heading.
	padding, filterButton = 2, 2
	// Text wider than these is cut off on the screen, or wraps.
	widestText, widestProse = 48, 38
)

// A paper is what all the tables of a workbook have in common.
type paper struct {
	Language
	caption string
	// decimals is how many an amount has, and sheetRows the most rows that a sheet can hold.
	decimals, sheetRows int
}

func (t table[T]) sheets(b *book) []sheet {
	return t.on(paper{b.Language, b.caption(), int(b.report.Decimals), b.sheetRows})
}

func (t table[T]) on(p paper) []sheet {
	parts := slices.Collect(slices.Chunk(t.records, p.sheetRows-headerRow-1-len(t.totals)))
	if len(parts) == 0 {
		parts = [][]T{nil}
	}
	header, widths := t.measure(p.decimals)
	sheets := make([]sheet, len(parts))
	for i, records := range parts {
		name, heading, totals := t.name, t.title, t.totals
		if i > 0 {
			name = fmt.Sprintf("%s (%d)", name, i+1)
		}
		if len(parts) > 1 {
			heading += fmt.Sprintf(p.say(" (sheet %d of %d; the total of all is on the last)", "（%d/%d　合計は最終シートに記載）"), i+1, len(parts))
		}
		if i < len(parts)-1 {
			totals = nil
		}
		top := []row{
			{[]cell{text(heading).in(title)}, titleHeight},
			{[]cell{text(p.caption).in(caption)}, 0},
			{[]cell{text(t.note).in(caption)}, 0},
			{nil, gapHeight},
			{header, headerHeight},
		}
		if len(records) == 0 {
			top = append(top, row{[]cell{text(p.say("None in this period.", "該当なし")).in(caption)}, rowHeight})
		}
		sheets[i] = sheet{
			name: name, widths: widths, rows: slices.Values(top), runs: t.runs(records, totals), length: len(top) + len(records) + min(len(totals), 1) + len(totals),
			header: headerRow, records: len(records), leading: t.leading,
		}
	}
	return sheets
}

func (t table[T]) runs(records []T, totals []labelled[T]) (runs []run) {
	for some := range slices.Chunk(records, 512) {
		runs = append(runs, run{t.rows(some, nil), len(some)})
	}
	return append(runs, run{t.rows(nil, totals), min(len(totals), 1) + len(totals)})
}

func (t table[T]) rows(records []T, totals []labelled[T]) iter.Seq[row] {
	return func(yield func(row) bool) {
		// A few rows are made column by column, so that their waits for memory overlap.
		const few = 32
		width := len(t.columns)
		made := make([]cell, min(few, len(records))*width)
		for some := range slices.Chunk(records, few) {
			for i, c := range t.columns {
				for n := range some {
					made[n*width+i] = c.value(&some[n])
				}
			}
			for cells := range slices.Chunk(made[:len(some)*width], width) {
				if !yield(row{cells, proseHeight(cells)}) {
					return
				}
			}
		}
		for i, sums := range totals {
			if i == 0 && !yield(row{nil, gapHeight}) || !yield(row{t.totalCells(sums), rowHeight}) {
				return
			}
		}
	}
}

func (t table[T]) totalCells(sums labelled[T]) []cell {
	cells := make([]cell, len(t.columns))
	cells[0] = text(sums.label)
	for i, c := range t.columns {
		if c.summed {
			cells[i] = c.value(&sums.record)
		}
	}
	return dressed(total, cells)
}

// measure returns the header, and the width that each column needs for its heading on two lines and all its cells.
func (t table[T]) measure(decimals int) (header []cell, widths []int) {
	header, widths = make([]cell, len(t.columns)), make([]int, len(t.columns))
	for i, c := range t.columns {
		header[i], widths[i] = text(c.heading).in(heading), headingWidth(c.heading)+filterButton+padding
		// Even a blank record's cell has its column's format.
		if !c.value(new(T)).format.isText() {
			header[i].look = figureHeading
		}
	}
	half := len(t.records) / 2
	others := slices.Clone(widths)
	var halves sync.WaitGroup
	halves.Go(func() { widen(others, t.rows(t.records[:half], nil), decimals) })
	widen(widths, t.rows(t.records[half:], t.totals), decimals)
	halves.Wait()
	for i := range widths {
		widths[i] = max(widths[i], others[i])
	}
	return header, widths
}

func widen(widths []int, rows iter.Seq[row], decimals int) {
	for r := range rows {
		for i, c := range r.cells {
			// No text is wider than its bytes are many, so most need not be read.
			if !c.format.isText() || textRoom(len(c.value)) > widths[i] {
				widths[i] = max(widths[i], c.room(decimals))
			}
		}
	}
}

// room returns the width of a column that holds the cell.
func (c cell) room(decimals int) int {
	switch width := c.width(decimals); c.format {
	case asText:
		return textRoom(min(width, widestText))
	case asProse:
		return textRoom(min(width, widestProse))
	default:
		return width + padding
	}
}

// textRoom allows for capitals, and for a wider font standing in for ours.
func textRoom(width int) int { return width + width/10 + padding }

// proseHeight returns the height of a row whose text wraps, or zero. Not every program works it out on opening a file.
func proseHeight(cells []cell) int {
	const lineHeight = 14
	lines := 1
	for _, c := range cells {
		if c.format != asProse {
			continue
		}
		n := 0
		for paragraph := range strings.Lines(c.value) {
			n += (textWidth(paragraph) + widestProse - 1) / widestProse
		}
		lines = max(lines, n)
	}
	if lines == 1 {
		return 0
	}
	return min(rowHeight+(lines-1)*lineHeight, excelize.MaxRowHeight)
}

// headingWidth returns the least width in which a heading takes two lines, broken at a blank.
func headingWidth(heading string) int {
	width := textWidth(heading)
	for i, r := range heading {
		if r == ' ' || r == '\n' {
			width = min(width, max(textWidth(heading[:i]), textWidth(heading[i+1:])))
		}
	}
	return min(width, widestText)
}
