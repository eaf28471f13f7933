package fixedwidth

import (
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
	"github.com/nayose-mdm/nayose/domain/model"
)

type writer struct {
	*format
	fields  []string
	lineEnd string
}

func (f *format) Writer(fields []string, style connectors.Style) (connectors.Writer, error) {
	if f.ends.Any() {
		return nil, record.ErrEnds
	}
	return &writer{f, fields, style.LineEnd}, model.AllKnown("field", fields, f.names)
}

func (w *writer) Others() []string {
	return slices.DeleteFunc(slices.Clone(w.names), func(name string) bool { return slices.Contains(w.fields, name) })
}

func (w *writer) Record(cells []connectors.Cell) ([]byte, error) {
	line, start := record.Blanks(w.page, w.width), 0
	for i, name := range w.names {
		if given := slices.Index(w.fields, name); given >= 0 {
			encoded, err := record.Encode(w.page, name, cells[given].Text)
			if err == nil {
				err = record.Fit(line[start:w.stops[i]], encoded, name, cells[given].Kind)
			}
			if err != nil {
				return nil, err
			}
		}
		start = w.stops[i]
	}
	return line, nil
}

func (w *writer) File(records [][]byte, _ connectors.Stamp) ([]byte, error) {
	return record.Join(w.page, records, w.lineEnd)
}
