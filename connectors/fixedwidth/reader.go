package fixedwidth

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

type reader struct {
	*format
	records record.Source
	row     connectors.Row
	values  [][]byte
	arena   []byte
	// padded says that the file keeps the blanks at the ends of its lines.
	padded bool
	// confirmed says that the file has shown text beyond ASCII that cannot be UTF-8.
	confirmed bool
}

func (f *format) newReader(records record.Source) *reader {
	r := &reader{format: f, records: records, values: make([][]byte, len(f.names))}
	r.row.Segments = []connectors.Segment{{Names: f.names, Values: r.values}}
	return r
}

// study learns the file's habits from its head, and refuses one in another code page.
func (r *reader) study(sample *record.Scanner) error {
	var lines [][]byte
	for rec, err := sample.Next(); err == nil; rec, err = sample.Next() {
		lines = append(lines, rec.Data)
		r.padded = r.padded || len(rec.Data) == r.width && rec.Data[r.width-1] == r.page.Space()
		r.confirmed = r.confirmed || !utf8.Valid(rec.Data)
	}
	return r.page.Check(lines)
}

func (r *reader) Next() (*connectors.Row, error) {
	rec, err := r.records.Next()
	if err != nil {
		return nil, err
	}
	return r.decode(rec)
}

func (r *reader) decode(rec *record.Record) (_ *connectors.Row, err error) {
	line, row := rec.Data, &r.row
	row.Place, row.Raw, row.Skip, row.Faults = rec.Place, line, rec.Skip, row.Faults[:0]
	if rec.Skip != "" {
		clear(r.values)
		return row, nil
	}
	if rec.Doubtful && len(line) < r.width {
		return nil, rec.CutOff(r.width)
	}
	r.arena = r.arena[:0]
	start, page, values, plain := 0, r.page, r.values[:len(r.stops)], r.page.Plain(line)
	for i, stop := range r.stops {
		stop = min(stop, len(line))
		value := line[start:stop]
		if !plain {
			if value, err = page.Field(&r.arena, value, false); err != nil {
				row.Faults = append(row.Faults, record.Unmappable(r.names[i], start, err, page.Name(), record.CheckEncoding))
			}
		} else if page.Padded(value) {
			value, _ = page.Unpad(value)
		}
		values[i], start = value, stop
	}
	if len(line) != r.width && !r.fits(line) {
		row.Faults = append(row.Faults[:0], record.Misfit(rec, r.width))
	}
	if len(r.arena) > 0 || len(row.Faults) > 0 {
		if err := r.checkUTF8(line); err != nil {
			return nil, fmt.Errorf("%s: %w", rec.Place, err)
		}
	}
	return row, nil
}

// fits reports whether a line differs from the layout's width by blanks alone, and not by bytes lost or gained, which
// would shift or shorten its fields.
func (r *reader) fits(line []byte) bool {
	if len(line) > r.width {
		return len(r.page.TrimRight(line)) <= r.width
	}
	field, between := slices.BinarySearch(r.stops, len(line))
	stripped := line[len(line)-1] != r.page.Space()
	return between || stripped && (!r.padded || field == len(r.stops)-1)
}

// checkUTF8 catches UTF-8 that starts after the head of the file. Much of it would pass as kanji in CP932.
func (r *reader) checkUTF8(line []byte) error {
	switch characters := r.page.UTF8Characters(line); {
	case characters == 0:
		r.confirmed = r.confirmed || !utf8.Valid(line)
	case !r.confirmed:
		return r.page.Mistaken("UTF-8", "this line reads as UTF-8")
	case characters > 1:
		clear(r.values)
		r.row.Faults = append(r.row.Faults[:0], connectors.Fault{
			Cause:    "the line is UTF-8 while others are " + r.page.Name() + "; have the file sent in one encoding",
			Encoding: true,
		})
	}
	return nil
}

func (r *reader) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for i, name := range r.names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(record.AppendString(dst, []byte(name)), ':')
		dst = record.AppendString(dst, r.values[i])
	}
	return append(dst, '}')
}
