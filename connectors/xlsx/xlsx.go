// Package xlsx reads one sheet of an Excel workbook as rows.
//
// It streams the sheet's XML itself. Excelize's row iterator gives neither a cell's type nor its number format, and
// takes damaged XML for the end of the sheet; its other calls hold the whole sheet in memory.
package xlsx

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// Spec describes an Excel workbook (.xlsx).
type Spec struct {
	// Sheet names the sheet to read. Without it, the sheet is the one visible sheet whose header has the feed's
	// columns, and a workbook with several such sheets is refused.
	Sheet string `yaml:"sheet,omitempty"`
}

const (
	// MaxFile is the most bytes that a workbook may have. It is held in memory, packed.
	MaxFile = 256 << 20
	// MaxStrings is the most bytes that its table of shared text may unpack to. That is held in memory too.
	MaxStrings = 512 << 20
	// MaxRow is the most bytes of text that a row may have.
	MaxRow = 1 << 20
	// MaxCells bounds a sheet's rows times its columns.
	MaxCells = 200_000_000
	// MaxSheets is the most sheets that a workbook may have.
	MaxSheets = 1000
)

type format struct{ spec Spec }

// New returns the format that spec describes.
func New(spec Spec, _ connectors.ReadFile) (connectors.Format, error) { return &format{spec}, nil }

func (f *format) Open(in io.Reader, want []string) (connectors.Reader, error) {
	book, err := openWorkbook(in)
	if err != nil {
		return nil, err
	}
	tabs, err := f.candidates(book.tabs)
	if err != nil {
		return nil, err
	}

	var best *tab
	var header *table.Header
	var rivals []string
	for _, tab := range tabs {
		sheet, err := book.openSheet(tab)
		if err != nil {
			return nil, err
		}
		head, err := table.Head(sheet)
		if err != nil {
			return nil, err
		}
		if len(head) == 0 {
			continue
		}
		h := table.Find(head, want)
		if best == nil || rank(h) > rank(header) {
			best, header, rivals = tab, h, nil
		}
		if h.Complete && rank(h) == rank(header) {
			rivals = append(rivals, tab.name)
		}
	}
	switch {
	case best == nil:
		return nil, fmt.Errorf("there is no header, nor any other text, on the sheet %s", tabNames(tabs))
	case len(rivals) > 1:
		return nil, fmt.Errorf("the sheets %s could each be the one to read; name one with the setting sheet", table.Quote(rivals))
	case header.Problem != nil:
		return nil, fmt.Errorf("sheet %q: %w", best.name, header.Problem)
	}
	sheet, err := book.openSheet(best)
	if err != nil {
		return nil, err
	}
	return table.NewReader(sheet, header), nil
}

// rank orders headers by the wanted columns that they have. Where none is wanted, a table comes before a sheet of notes.
func rank(h *table.Header) int {
	if h.Found == 0 && h.Named() < 2 {
		return -1
	}
	return h.Found
}

func (f *format) candidates(all []*tab) ([]*tab, error) {
	name := f.spec.Sheet
	if i := slices.IndexFunc(all, func(t *tab) bool { return t.name == name }); i >= 0 {
		return all[i : i+1], nil
	}
	tabs := slices.DeleteFunc(slices.Clone(all), func(t *tab) bool {
		return name == "" && t.hidden || name != "" && table.Fold(t.name) != table.Fold(name)
	})
	switch {
	case len(tabs) > 0:
		return tabs, nil
	case name == "":
		return nil, errors.New("the workbook has no visible sheet of cells; name one with the setting sheet")
	}
	return nil, fmt.Errorf("the workbook has no sheet %q; it has %s", name, tabNames(all))
}

func tabNames(tabs []*tab) string {
	var names []string
	for _, t := range tabs {
		names = append(names, t.name)
	}
	return table.Quote(names)
}
