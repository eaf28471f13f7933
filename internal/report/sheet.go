package report

import (
	"errors"
	"fmt"
	"iter"

	"github.com/xuri/excelize/v2"
)

// A sheet is all that one worksheet shows. Its rows are made as they are written, and one is valid until the next.
type sheet struct {
	name   string
	widths []int
	// rows come first, and then the runs, which can be made side by side. Length counts the rows of both.
	rows   iter.Seq[row]
	runs   []run
	length int
	// written, if set, learns of rows as they are.
	written func(rows int)
	// header is the number of the row that heads a table of so many records, or zero if the sheet is no table. The
	// header and the leading columns stay in sight on the screen and repeat on every page.
	header, records, leading int
	spans                    []span
	// chart, if any, starts in the row numbered chartRow.
	chart    *excelize.Chart
	chartRow int
}

// A span is a cell that reaches to the sheet's last column. Rows and columns count from one.
type span struct{ row, column int }

const (
	paperA4 = 9
	// These are the most digits across an A4 page that still print legibly.
	portraitWidth  = 125
	landscapeWidth = 260
)

// add adds the sheet to the file with only the widths of its columns.
func (s sheet) add(file *excelize.File) error {
	if _, err := file.NewSheet(s.name); err != nil {
		return err
	}
	var errs []error
	for i, width := range s.widths {
		errs = append(errs, file.SetColWidth(s.name, columnName(i+1), columnName(i+1), float64(width)))
	}
	return errors.Join(errs...)
}

// setUp adds the sheet to the file with everything but its rows.
func (s sheet) setUp(file *excelize.File, footer string) error {
	if err := s.add(file); err != nil {
		return err
	}
	var errs []error
	last := columnName(len(s.widths))
	for _, c := range s.spans {
		errs = append(errs, file.MergeCell(s.name, fmt.Sprint(columnName(c.column), c.row), fmt.Sprint(last, c.row)))
	}
	errs = append(errs, file.SetSheetDimension(s.name, fmt.Sprint("A1:", last, s.length)))
	if s.chart != nil {
		errs = append(errs, file.AddChart(s.name, fmt.Sprint("A", s.chartRow), s.chart))
	}
	if s.header > 0 {
		errs = append(errs, s.setUpTable(file))
	}
	// AutoFilter replaces the sheet's properties, so those of printing come after it.
	return errors.Join(append(errs,
		file.SetSheetView(s.name, 0, &excelize.ViewOptions{ShowGridLines: new(false)}),
		s.setUpPrinting(file, footer),
	)...)
}

func (s sheet) setUpTable(file *excelize.File) error {
	area := fmt.Sprintf("A%d:%s%d", s.header, columnName(len(s.widths)), s.header+s.records)
	return errors.Join(
		file.AutoFilter(s.name, area, nil),
		file.AddIgnoredErrors(s.name, area, excelize.IgnoredErrorsNumberStoredAsText),
		s.freeze(file),
		file.SetDefinedName(&excelize.DefinedName{
			Name: "_xlnm.Print_Titles", Scope: s.name,
			RefersTo: fmt.Sprintf("'%[1]s'!$A:$%[2]s,'%[1]s'!$%[3]d:$%[3]d", s.name, columnName(s.leading), s.header),
		}),
	)
}

func (s sheet) freeze(file *excelize.File) error {
	corner := fmt.Sprint(columnName(s.leading+1), s.header+1)
	return file.SetPanes(s.name, &excelize.Panes{
		Freeze: true, XSplit: s.leading, YSplit: s.header, TopLeftCell: corner, ActivePane: "bottomRight",
		Selection: []excelize.Selection{{Pane: "bottomRight", ActiveCell: corner, SQRef: corner}},
	})
}

// setUpPrinting fits the sheet to the width of a page or, where that would be too small to read, of as few as will do.
func (s sheet) setUpPrinting(file *excelize.File, footer string) error {
	orientation := "landscape"
	if sum(s.widths) <= portraitWidth {
		orientation = "portrait"
	}
	across, down := 1, 1
	if s.header > 0 {
		repeated := sum(s.widths[:s.leading])
		across, down = (sum(s.widths)-repeated-1)/(landscapeWidth-repeated)+1, 0
	}
	return errors.Join(
		file.SetSheetProps(s.name, &excelize.SheetPropsOptions{
			FitToPage: new(true), DefaultRowHeight: new(float64(rowHeight)), CustomHeight: new(true),
		}),
		file.SetPageLayout(s.name, &excelize.PageLayoutOptions{
			Size: new(paperA4), Orientation: &orientation, FitToWidth: &across, FitToHeight: &down, PageOrder: new("overThenDown"),
		}),
		file.SetPageMargins(s.name, &excelize.PageLayoutMarginsOptions{
			Left: new(0.5), Right: new(0.5), Top: new(0.6), Bottom: new(0.7), Header: new(0.3), Footer: new(0.35),
		}),
		file.SetHeaderFooter(s.name, &excelize.HeaderFooterOptions{OddFooter: footer, ScaleWithDoc: new(false)}),
	)
}

// columnName returns the letters of a column counted from one. Past Excel's last it returns nothing, which excelize
// refuses wherever it is used.
func columnName(n int) string {
	name, _ := excelize.ColumnNumberToName(n)
	return name
}

func sum(widths []int) (n int) {
	for _, width := range widths {
		n += width
	}
	return n
}

// A run is some consecutive rows.
type run struct {
	rows   iter.Seq[row]
	length int
}
