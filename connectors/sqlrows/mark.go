package sqlrows

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Mark says from where to read so that no row is missed.
//
// The highest watermark seen is not that place, since a transaction that was open then can commit a lower one later. It
// becomes that place when all those transactions have ended, and one more run has read what they wrote.
type Mark struct {
	// Floor is a watermark below which no row can show any more. Rows that equal it are read again.
	Floor string `json:"floor,omitempty"`
	// Next becomes the floor once none of Open is open, and it is past Due.
	Next string    `json:"next,omitempty"`
	Open []string  `json:"open,omitempty"`
	Due  time.Time `json:"due,omitzero"`
}

// A comparison is the SQL for one watermark column.
type comparison struct {
	column string
	// highest selects, as text, the highest watermark. One that is a time is no later than now, and less the overlap.
	highest string
	timed   bool
	// parameter reads the nth argument, from 1, which is such a text.
	parameter func(n int) string
}

// reaches also holds for NULL, as in a column that only an update fills.
func (c comparison) reaches(n int) string {
	return fmt.Sprintf("(%s >= %s OR %[1]s IS NULL)", c.column, c.parameter(n))
}

var errBlind = errors.New("open transactions cannot be seen")

const (
	usualOverlap = 10 * time.Minute
	// A run looks this often, and this far apart, for short transactions to end. MySQL renews its list only after 100 ms
	// in which nobody has read it.
	looks     = 4
	lookPause = 125 * time.Millisecond
)

// overlap allows, unless it is set, for the hour by which a time with no zone goes back when daylight saving ends.
func (s *Spec) overlap(zoneless bool) time.Duration {
	usual := usualOverlap
	if zoneless {
		usual += time.Hour
	}
	overlap, _ := connectors.Duration(s.Overlap, usual) // It has been checked.
	return overlap
}

// advance sets the next mark. It must come before the rows are read.
func (r *Rows) advance(s *Spec, from Mark) (c comparison, err error) {
	conn, err := r.db.Conn(r.ctx)
	if err != nil {
		return c, err
	}
	defer conn.Close()
	c, highest, err := s.highest(r.ctx, conn)
	if err != nil {
		return c, err
	}
	latest := Mark{Floor: from.Floor, Next: highest}
	if !c.timed && s.Overlap != "" {
		latest.Due = time.Now().Add(s.overlap(false))
	}
	for look := range looks {
		open, err := dialects[s.Driver].transactions(r.ctx, conn)
		if err != nil && (!errors.Is(err, errBlind) || s.Overlap == "") {
			return c, err
		}
		if look == 0 {
			latest.Open = open
		}
		if latest.Open, from.Open = among(latest.Open, open), among(from.Open, open); len(latest.Open) == 0 || look == looks-1 {
			break
		}
		time.Sleep(lookPause)
	}
	switch {
	case latest.ripe():
		r.Mark = Mark{Floor: latest.Next}
	case from.ripe():
		r.Mark, r.Mark.Floor = latest, from.Next
	case from.Next == "":
		r.Mark = latest
	default:
		r.Mark = from
	}
	return c, nil
}

func (m Mark) ripe() bool { return m.Next != "" && len(m.Open) == 0 && !m.Due.After(time.Now()) }

func among(some, all []string) []string {
	return slices.DeleteFunc(slices.Clone(some), func(one string) bool { return !slices.Contains(all, one) })
}

// highest returns the highest watermark, which is blank if no row has one.
func (s *Spec) highest(ctx context.Context, conn *sql.Conn) (c comparison, _ string, err error) {
	tx, err := conn.BeginTx(ctx, readOnly)
	if err != nil {
		return c, "", err
	}
	defer func() { _ = tx.Rollback() }()
	rows, err := tx.QueryContext(ctx, "SELECT *"+s.from()+" LIMIT 0")
	if err != nil {
		return c, "", err
	}
	columns, err := rows.ColumnTypes()
	if err := errors.Join(err, rows.Close(), rows.Err()); err != nil {
		return c, "", err
	}
	var names []string
	for _, column := range columns {
		names = append(names, column.Name())
	}
	i, d := slices.Index(names, s.Watermark), dialects[s.Driver]
	if i < 0 {
		return c, "", fmt.Errorf("the watermark: %w", model.Unknown("column", s.Watermark, names))
	}
	databaseType := columns[i].DatabaseTypeName()
	c, ordered := d.compare(alias+"."+d.quote(s.Watermark), databaseType, s.overlap(databaseType == d.zoneless()))
	if !ordered {
		return c, "", fmt.Errorf("the watermark %s is %s; cast it to a time or an exact number in the query", s.Watermark, databaseType)
	}
	var highest sql.NullString
	err = tx.QueryRowContext(ctx, "SELECT "+c.highest+s.from()).Scan(&highest)
	return c, highest.String, err
}
