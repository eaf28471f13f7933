package delimited

import (
	"errors"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
	"github.com/nayose-mdm/nayose/domain/model"
)

type writer struct {
	*format
	fields, columns []string
	lineEnd         string
	// header has the first line, unless the spec names the columns.
	header [][]byte
}

// Writer separates with commas unless the spec gives a separator.
func (f *format) Writer(fields []string, style connectors.Style) (connectors.Writer, error) {
	if style.LineEnd == "" {
		return nil, errors.New("separated values need a line end")
	}
	w := &writer{format: f, fields: fields, columns: f.spec.Columns, lineEnd: style.LineEnd}
	if w.columns != nil {
		return w, model.AllKnown("column", fields, w.columns)
	}
	w.columns = fields
	names := make([]connectors.Cell, len(fields))
	for i, name := range fields {
		names[i].Text = name
	}
	header, err := w.Record(names)
	w.header = [][]byte{header}
	return w, err
}

func (w *writer) Others() []string {
	return slices.DeleteFunc(slices.Clone(w.columns), func(name string) bool { return name == "" || slices.Contains(w.fields, name) })
}

func (w *writer) Record(cells []connectors.Cell) ([]byte, error) {
	separator := string(w.separators[:1])
	between, err := w.page.AppendEncode(nil, separator)
	if err != nil {
		return nil, err
	}
	var line []byte
	for i, name := range w.columns {
		if i > 0 {
			line = append(line, between...)
		}
		given := slices.Index(w.fields, name)
		if given < 0 {
			continue
		}
		text := cells[given].Text
		if err := connectors.CheckText(name, text); err != nil {
			return nil, err
		}
		if strings.ContainsAny(text, separator+`"`) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		encoded, err := record.Encode(w.page, name, text)
		if err != nil {
			return nil, err
		}
		if line = append(line, encoded...); len(line) > MaxRow {
			return nil, connectors.Unfitf(name, "the value takes the row past the limit of %d bytes", MaxRow)
		}
	}
	return line, nil
}

func (w *writer) File(records [][]byte, _ connectors.Stamp) ([]byte, error) {
	return record.Join(w.page, slices.Concat(w.header, records), w.lineEnd)
}
