package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Vector is one column of some lines.
type Vector struct {
	// Numbers are in units of the attribute's last decimal place. A missing one is Missing.
	Numbers []int64
	texts   []byte
	offsets []uint32
}

// Missing stands for no number.
const Missing = null

// Text returns one line's text, which lasts as long as the vector.
func (v *Vector) Text(line int) []byte { return v.texts[v.offsets[line]:v.offsets[line+1]] }

// A Piece passes some lines to take, so many at a time: their kinds, and then the attributes that were asked for. The
// vectors are reused.
type Piece func(ctx context.Context, take func(lines int, columns []Vector)) error

// Pieces shares lines out, for a reader of more than database/sql can carry. The pieces may run side by side. A part all
// of whose lines stand is read by column, and the rest through SQL. The attributes must be ones that the feed maps.
func (l *Ledger) Pieces(lines *Lines, attributes model.Attributes) (pieces []Piece) {
	plain, rest := split(lines.parts, lines.plain)
	columns := append(model.Attributes{{Name: "kind"}}, attributes...)
	for _, p := range plain {
		pieces = append(pieces, func(ctx context.Context, take func(int, []Vector)) error {
			if err := l.scanPart(ctx, p.Path, columns, take); err != nil {
				return fmt.Errorf("reading %s: %w", l.blobs.Path(p.Path), err)
			}
			return nil
		})
	}
	if len(rest) == 0 {
		return pieces
	}
	some := lines.rest()
	return append(pieces, func(ctx context.Context, take func(int, []Vector)) error { return l.scanRows(ctx, some, columns, take) })
}

// scanPart relies on a batch, whose columns all end their pages at the same lines.
func (l *Ledger) scanPart(ctx context.Context, path string, columns model.Attributes, take func(int, []Vector)) error {
	file, err := l.blobs.Get(path)
	if err != nil {
		return err
	}
	defer file.Close()
	part, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return err
	}
	readers := make([]columnReader, len(columns))
	for i, a := range columns {
		column := part.Root().Column(a.Name)
		if column == nil {
			return fmt.Errorf("it has no column %s", a.Name)
		}
		readers[i] = columnReader{pages: column.Pages(), numeric: a.Numeric()}
		defer readers[i].close()
	}
	vectors := make([]Vector, len(columns))
	for left := part.NumRows(); left > 0 && ctx.Err() == nil; left -= readers[0].page.NumRows() {
		for i := range readers {
			if vectors[i], err = readers[i].next(); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
			if readers[i].page.NumRows() != readers[0].page.NumRows() {
				return errors.New("its columns' pages are out of step")
			}
		}
		take(int(readers[0].page.NumRows()), vectors)
	}
	return ctx.Err()
}

type columnReader struct {
	pages   parquet.Pages
	page    parquet.Page
	numeric bool
	spread  []int64
}

func (r *columnReader) close() {
	parquet.Release(r.page)
	_ = r.pages.Close() // It has only read.
}

func (r *columnReader) next() (v Vector, err error) {
	parquet.Release(r.page)
	if r.page, err = r.pages.ReadPage(); err != nil {
		return v, err
	}
	data := r.page.Data()
	if !r.numeric {
		v.texts, v.offsets = data.ByteArray()
		return v, nil
	}
	if v.Numbers = data.Int64(); r.page.NumNulls() == 0 {
		return v, nil
	}
	r.spread = r.spread[:0]
	for _, level := range r.page.DefinitionLevels() {
		if r.spread = append(r.spread, Missing); level > 0 {
			r.spread[len(r.spread)-1], v.Numbers = v.Numbers[0], v.Numbers[1:]
		}
	}
	return Vector{Numbers: r.spread}, nil
}

func (l *Ledger) scanRows(ctx context.Context, lines *Lines, columns model.Attributes, take func(int, []Vector)) error {
	const atATime = 1 << 13
	s, err := l.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	n := len(columns)
	list, into, texts, numbers, vectors, rows := make([]string, n), make([]any, n), make([]string, n), make([]sql.Null[int64], n), make([]Vector, n), 0
	for i, a := range columns {
		if list[i], into[i], vectors[i].offsets = Column(a.Name), &texts[i], []uint32{0}; a.Numeric() {
			list[i], into[i] = Units(list[i], a.Places()), &numbers[i]
		}
	}
	flush := func() {
		take(rows, vectors)
		for i, v := range vectors {
			vectors[i], rows = Vector{v.Numbers[:0], v.texts[:0], v.offsets[:1]}, 0
		}
	}
	err = s.Stream("SELECT "+strings.Join(list, ", ")+" FROM "+lines.SQL+" x", func(row *sql.Rows) error {
		if err := row.Scan(into...); err != nil {
			return err
		}
		for i := range vectors {
			v := &vectors[i]
			if v.Numbers = append(v.Numbers, Missing); numbers[i].Valid {
				v.Numbers[rows] = numbers[i].V
			}
			v.texts = append(v.texts, texts[i]...)
			v.offsets = append(v.offsets, uint32(len(v.texts)))
		}
		if rows++; rows == atATime {
			flush()
		}
		return nil
	})
	if err == nil {
		flush()
	}
	return err
}
