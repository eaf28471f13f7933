package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// SafeText returns a source's text as a CSV cell that no spreadsheet takes for a formula: text that could start one,
// in either width and after any blanks, gets an apostrophe in front. Numbers must not pass through it.
func SafeText(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + text
	}
	return text
}

// csvColumns are a contract with scripts: add to the end only.
var csvColumns = []struct {
	name  string
	value func(*writeoff.Line) string
}{
	{"source", func(l *writeoff.Line) string { return SafeText(l.Source) }},
	{"line_id", func(l *writeoff.Line) string { return SafeText(l.LineID) }},
	{"date", func(l *writeoff.Line) string { return l.Date.String() }},
	{"reason", func(l *writeoff.Line) string { return SafeText(l.Reason) }},
	{"machine_id", func(l *writeoff.Line) string { return known(l.Machine).ID }},
	{"product_id", func(l *writeoff.Line) string { return known(l.Product).ID }},
	{"route_id", func(l *writeoff.Line) string { return known(l.Route).ID }},
	{"quantity", func(l *writeoff.Line) string { return csvNumber(l.Quantity) }},
	{"amount", func(l *writeoff.Line) string { return csvNumber(l.Amount) }},
	{"status", func(l *writeoff.Line) string { return string(l.Status) }},
	{"bottler", func(l *writeoff.Line) string { return SafeText(l.Scope.Bottler) }},
	{"branch", func(l *writeoff.Line) string { return SafeText(l.Scope.Branch) }},
	{"machine_key", func(l *writeoff.Line) string { return SafeText(l.MachineKey) }},
	{"product_key", func(l *writeoff.Line) string { return SafeText(l.ProductKey) }},
	{"route_key", func(l *writeoff.Line) string { return SafeText(l.RouteKey) }},
	{"site", func(l *writeoff.Line) string { return SafeText(known(l.Machine).Name) }},
	{"product_name", func(l *writeoff.Line) string { return SafeText(known(l.Product).Name) }},
	{"route_name", func(l *writeoff.Line) string { return SafeText(known(l.Route).Name) }},
	{"booked_quantity", func(l *writeoff.Line) string { return l.Booked.String() }},
	{"booked_in_cases", func(l *writeoff.Line) string { return strconv.FormatBool(l.InCases) }},
	{"cost", func(l *writeoff.Line) string { return csvNumber(ifValued(l, l.Cost)) }},
	{"cost_per", func(l *writeoff.Line) string { return csvNumber(ifValued(l, l.CostPer)) }},
	{"cost_source", func(l *writeoff.Line) string { return SafeText(l.CostSource) }},
	{"reverses", func(l *writeoff.Line) string { return SafeText(l.Reverses) }},
	{"duplicate_of", func(l *writeoff.Line) string { return SafeText(l.Twin) }},
	{"note", func(l *writeoff.Line) string { return SafeText(l.Note) }},
	{"load", func(l *writeoff.Line) string { return strconv.FormatInt(int64(l.Load), 10) }},
	{"file", func(l *writeoff.Line) string { return SafeText(l.File) }},
	{"row", func(l *writeoff.Line) string { return strconv.FormatInt(l.Row, 10) }},
	{"problems", func(l *writeoff.Line) string {
		return joinProblems(l.Problems, " ", func(p writeoff.Problem) string { return string(p) })
	}},
}

// adjustmentStatus is the status of an adjustment's rows.
const adjustmentStatus = "adjustment"

// WriteCSV writes a header and every stock line, whatever its status, as UTF-8 with no byte order mark. Then comes each
// adjustment to stock, as a row that takes the line back and one that books it anew.
func WriteCSV(w io.Writer, r *writeoff.Report) error {
	out, record := csv.NewWriter(w), make([]string, len(csvColumns))
	for i, column := range csvColumns {
		record[i] = column.name
	}
	record = append(record, "adjusts_date", "changes")
	err := out.Write(record)
	write := func(l *writeoff.Line, adjusts, changes string) {
		for i, column := range csvColumns {
			record[i] = column.value(l)
		}
		record[len(csvColumns)], record[len(csvColumns)+1] = adjusts, changes
		err = cmp.Or(err, out.Write(record))
	}
	for _, l := range r.Lines {
		if write(l, "", ""); err != nil {
			return err
		}
	}
	for _, a := range r.Adjustments {
		for side, worth := range a.Sides() {
			row := *side
			row.Date, row.Status, row.Amount.Decimal = a.Day, adjustmentStatus, worth
			if row.Quantity.Valid = row.Amount.Valid; side == a.Was {
				row.Quantity.Decimal = row.Quantity.Decimal.Neg()
			}
			if side.Asset == nil {
				write(&row, side.Date.String(), SafeText(English.Describe(&a)))
			}
		}
	}
	out.Flush()
	return cmp.Or(err, out.Error())
}

// WriteJournal writes a journal as CSV, with a row for each item. Its debits and its credits have one sum.
func WriteJournal(w io.Writer, j *writeoff.Journal) error {
	rows := [][]string{{"reference", "company", "posting_date", "currency", "item", "account", "cost_centre", "debit", "credit", "text"}}
	for i, item := range j.Items {
		debit, credit, text := item.Amount.StringFixed(j.Decimals), "", "Write-offs "+model.MonthName(j.Date)
		if item.Amount.IsNegative() {
			debit, credit = "", item.Amount.Neg().StringFixed(j.Decimals)
		}
		if item.Adjustment {
			text = "Adjustments to closed months"
		}
		rows = append(rows, []string{
			j.Reference, SafeText(j.Company), j.Date.String(), j.Currency, strconv.Itoa(i + 1), SafeText(item.Account), SafeText(item.CostCentre), debit, credit, text,
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvNumber(n decimal.NullDecimal) string {
	if !n.Valid {
		return ""
	}
	return n.Decimal.String()
}
