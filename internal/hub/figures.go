package hub

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/figures"
	"github.com/nayose-mdm/nayose/internal/report"
)

// What is asked of movements, and what is answered.
type (
	// A MovementSelection picks lines.
	MovementSelection = figures.Selection
	// A MovementCondition tests one field of a line.
	MovementCondition = figures.Condition
	// A MovementQuestion asks for sums.
	MovementQuestion = figures.Question
	// A MovementTable is rows of texts under typed columns.
	MovementTable = figures.Table
)

// MaxFigures is the most rows of sums that one query returns.
const MaxFigures = 1_000_000

// SelectMovements returns the selection of a period, given as a month or by its ends, and of conditions such as kind=sale.
func SelectMovements(month string, days model.Period, where []string) (s MovementSelection, err error) {
	if s.Days = days; month != "" {
		if days != (model.Period{}) {
			return s, fail(Invalid, "give either a period, or from and to")
		}
		if s.Days, err = model.ParseMonth(month); err != nil {
			return s, invalid(err)
		}
	}
	s.Where, err = figures.ParseConditions(where)
	return s, invalid(err)
}

func (v *View) movementReader(t *model.MovementType) *figures.Reader {
	h := v.caller.hub
	r := &figures.Reader{
		Tx: v.tx, Config: v.config, Ledger: h.ledger, Type: t, Grants: v.grants, Stored: v.stored,
		Counting: h.reconciler().Counting,
		Sees:     func(e *config.Entity, scope model.Scope) survive.Sees { return v.class(e, scope).Sees },
	}
	if !v.caller.owner {
		r.Claims = access.Claims{}
		maps.Copy(r.Claims, v.caller.subject.Claims)
	}
	return r
}

// readMovements runs a read of one movement type, which has the view's transaction to itself.
func (v *View) readMovements(movement string, read func(*figures.Reader) error) error {
	t := v.config.Movements[movement]
	switch {
	case !v.May(access.Report) || t != nil && !v.movementReader(t).Visible():
		return fail(Forbidden, "no policy allows %s to report on %s", v.caller.subject.Name, movement)
	case t == nil:
		return &Error{NotFound, model.Unknown("movement type", movement, slices.Sorted(maps.Keys(v.config.Movements)))}
	case v.revision != v.tx.Head.Revision:
		return fail(Invalid, "movements are read at the newest revision only")
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	switch err := read(v.movementReader(t)); {
	case errors.As(err, &figures.Invalid{}):
		return invalid(err)
	case errors.As(err, &figures.Hidden{}):
		return &Error{Forbidden, err}
	default:
		return err
	}
}

// MovementTypes returns the movement types that the subject may report on, each with the fields that it may name.
func (v *View) MovementTypes() (types []Entity) {
	for _, name := range slices.Sorted(maps.Keys(v.config.Movements)) {
		if r := v.movementReader(v.config.Movements[name]); r.Visible() {
			types = append(types, Entity{name, v.config.Spec.Movements[name].Description, r.Fields()})
		}
	}
	return types
}

// SumMovements returns measures of the standing lines that the subject sees, grouped by some fields.
func (v *View) SumMovements(movement string, q MovementQuestion) (t *MovementTable, err error) {
	err = v.readMovements(movement, func(r *figures.Reader) error {
		if q.Limit < 1 || q.Limit > MaxFigures || q.Offset < 0 || q.Offset > MaxFigures {
			return fail(Invalid, "the limit goes from 1, and the offset from 0, to %d", MaxFigures)
		}
		t, err = r.Sum(v.ctx, q)
		return err
	})
	return t, err
}

// MovementLines returns a page of the lines behind a figure, and the cursor to go on from. No fields mean the usual ones.
func (v *View) MovementLines(movement string, s MovementSelection, fields []string, cursor string, limit int) (t *MovementTable, next string, err error) {
	err = v.readMovements(movement, func(r *figures.Reader) error {
		if err := checkLimit(limit); err != nil {
			return err
		}
		listing, err := r.List(s, fields)
		if err == nil {
			t, next, err = listing.Page(v.ctx, cursor, limit)
		}
		return err
	})
	return t, next, err
}

// A MovementExport says which lines to write, and how.
type MovementExport struct {
	Movement string
	MovementSelection
	Fields []string
	// Format is csv or parquet, and Rows the most in one part, or zero for no limit.
	Format string
	Rows   int
}

// ExportMovements writes lines with their golden IDs in parts, which put stores under their names, and returns how many
// lines there were. There is always one part.
func (v *View) ExportMovements(e MovementExport, put func(name string, write func(io.Writer) error) error) (lines int64, err error) {
	err = v.readMovements(e.Movement, func(r *figures.Reader) error {
		if formats := []string{"csv", "parquet"}; !slices.Contains(formats, e.Format) {
			return invalid(model.Unknown("format", e.Format, formats))
		}
		if e.Rows < 0 {
			return fail(Invalid, "a part cannot have fewer than no rows")
		}
		listing, err := r.List(e.MovementSelection, e.Fields)
		if err != nil {
			return err
		}
		if err := v.noteDownload(eventExport, fmt.Sprintf("movements of %s.%s %s..%s", e.Movement, e.Format, e.Days.From, e.Days.To)); err != nil {
			return err
		}
		next, stop := iter.Pull2(rowsOf(func(take func([]string) error) error { return listing.Each(v.ctx, take) }))
		defer stop()
		row, err, more := next()
		part := report.Listing{Name: e.Movement, Columns: listing.Columns, Rows: func(yield func([]string, error) bool) {
			for n := 0; more && (e.Rows == 0 || n < e.Rows) && yield(row, err); n++ {
				lines++
				row, err, more = next()
			}
		}}
		for n := 1; err == nil && (n == 1 || more); n++ {
			if err := put(fmt.Sprintf("%s-%05d.%s", e.Movement, n, e.Format), func(w io.Writer) error { return part.Write(w, e.Format) }); err != nil {
				return err
			}
		}
		return err
	})
	return lines, err
}

// WriteMovementTable writes a table as csv or jsonl.
func WriteMovementTable(w io.Writer, format string, t *MovementTable) error {
	if formats := []string{"csv", "jsonl"}; !slices.Contains(formats, format) {
		return invalid(model.Unknown("format", format, formats))
	}
	return report.Listing{Columns: t.Columns, Rows: func(yield func([]string, error) bool) {
		for i := 0; i < len(t.Rows) && yield(t.Rows[i], nil); i++ {
		}
	}}.Write(w, format)
}
