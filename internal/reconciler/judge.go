package reconciler

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
)

// A finding is a row of a day's findings, which are in the order of their keys.
type finding struct {
	Payment string `parquet:"payment"`
	Outcome string `parquet:"outcome,dict"`
	// Machine is the winning one. Machines has all that the lines name, joined as a list is.
	Machine     string `parquet:"machine"`
	Machines    string `parquet:"machines"`
	Payments    int64  `parquet:"payments"`
	LiveLines   int64  `parquet:"live_lines"`
	LiveAmount  int64  `parquet:"live_amount"`
	FinalLines  int64  `parquet:"final_lines"`
	FinalAmount int64  `parquet:"final_amount"`
	// Changes and Lines are JSON. Changes is blank if there are none.
	Changes string `parquet:"changes"`
	Lines   string `parquet:"lines"`
}

// A Line is one side's word on a payment.
type Line struct {
	Side     reconcile.Side `json:"side"`
	ID       string         `json:"id"`
	Date     model.Date     `json:"date"`
	Reversal bool           `json:"reversal,omitempty"`
	// Values are canonical text, in the order of the rules' Fields.
	Values []string `json:"values"`
}

const (
	// findingsPerGroup is small, since a page of breaks reads a whole group.
	findingsPerGroup = 1 << 14
	// maxShownLines bounds the lines that a finding lists. All of them count.
	maxShownLines = 100
)

// judge writes the findings on the keys that a day has gathered.
func (r *run) judge(d *day, own, near, path string) error {
	return r.blobs.Put(func(out io.Writer) (string, error) {
		w := parquet.NewGenericWriter[finding](out, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(findingsPerGroup))
		var batch []finding
		err := r.eachPayment(own, near, func(key string, lines []reconcile.Line) error {
			row, err := r.finding(d, key, lines)
			if batch = append(batch, row); err == nil && len(batch) == 1024 {
				_, err = w.Write(batch)
				batch = batch[:0]
			}
			return err
		})
		if err == nil {
			_, err = w.Write(batch)
		}
		return path, errors.Join(err, w.Close())
	})
}

// eachPayment passes on the lines of each key that one relation has, from another, in the order of the keys.
func (r *run) eachPayment(own, near string, take func(key string, lines []reconcile.Line) error) error {
	var key, last, side string
	var line reconcile.Line
	var date time.Time
	var lines []reconcile.Line
	cells, numbers := make([]model.Cell, len(r.Rules.Fields)), make([]sql.NullInt64, len(r.Rules.Fields))
	into := []any{&key, &side, &line.ID, &date, &line.Reversal}
	for i, f := range r.Rules.Fields {
		if f.Numeric() {
			into = append(into, &numbers[i])
		} else {
			into = append(into, &cells[i].Text)
		}
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE payment IN (SELECT payment FROM %s) ORDER BY payment", r.lineColumns(), near, own)
	err := r.session.Stream(query, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if key < last {
			return errors.New("the ledger gave its lines out of order")
		}
		if key != last && len(lines) > 0 {
			if err := take(last, lines); err != nil {
				return err
			}
			lines = lines[:0]
		}
		for i := range cells {
			cells[i].Units, cells[i].Set = numbers[i].Int64, numbers[i].Valid || cells[i].Text != ""
		}
		line.Side, line.Day, line.Cells = reconcile.Side(side), model.DateOf(date), slices.Clone(cells)
		last, lines = key, append(lines, line)
		return nil
	})
	if err != nil || len(lines) == 0 {
		return err
	}
	return take(last, lines)
}

func (r *run) finding(d *day, key string, lines []reconcile.Line) (finding, error) {
	f := r.Rules.Judge(lines, d.date, d.overdue)
	shown := make([]Line, min(len(lines), maxShownLines))
	for i, line := range lines[:len(shown)] {
		shown[i] = Line{line.Side, line.ID, line.Day, line.Reversal, make([]string, len(line.Cells))}
		for j, cell := range line.Cells {
			shown[i].Values[j] = r.Rules.Fields[j].Text(cell)
		}
	}
	var changes []byte
	var changesErr error
	if len(f.Changes) > 0 {
		changes, changesErr = json.Marshal(f.Changes)
	}
	listed, err := json.Marshal(shown)
	return finding{
		key, string(f.Outcome), f.Machines[0], strings.Join(f.Machines, model.ListSeparator),
		f.Payments, f.LiveLines, f.LiveAmount, f.FinalLines, f.FinalAmount, string(changes), string(listed),
	}, cmp.Or(err, changesErr)
}
