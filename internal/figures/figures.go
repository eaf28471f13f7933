// Package figures sums and lists the movements that stand, by golden dimensions, as one subject may see them.
package figures

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Reader reads one movement type for one subject, at a transaction's revision. It is not safe for concurrent use.
type Reader struct {
	Tx     *store.Tx
	Config *config.Config
	Ledger *ledger.Ledger
	Type   *model.MovementType
	// Counting returns a reconciled feed's lines without those that count in the other feed.
	Counting func(context.Context, *store.Tx, *config.Config, *feed.Feed, model.Period) (*ledger.Lines, error)

	Grants *access.Grants
	// Claims are the subject's, and nil for one who may see everything. With the configuration they decide Grants and Sees.
	Claims access.Claims
	// Sees says what the subject may read of an entity's records in a scope.
	Sees func(*config.Entity, model.Scope) survive.Sees
	// Stored returns a caller's text as the hub holds it.
	Stored func(config.Holding, string) (string, error)
}

// Invalid is the error of a query that cannot be right as it stands.
type Invalid struct{ error }

// Hidden is the error of a query that names what the subject sees nowhere.
type Hidden struct{ error }

func invalid(format string, args ...any) error { return Invalid{fmt.Errorf(format, args...)} }

// A Selection picks lines.
type Selection struct {
	// Days has a zero end where it is open.
	Days model.Period
	// Where are conditions that must all hold.
	Where []Condition
	// Bounded says that most fields are wanted, of one day or of few lines, so that the lines may be copied.
	Bounded bool
}

// maxFields bounds the fields that one query names.
const maxFields = 64

// A Table is rows under typed columns. A value is in the canonical text of its type, or blank for none.
type Table struct {
	Columns model.Attributes
	Rows    [][]string
	// More says that the limit cut it short.
	More bool
}

func (t *Table) cut(limit int) {
	if t.More = len(t.Rows) > limit; t.More {
		t.Rows = t.Rows[:limit]
	}
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

func asTexts(prefix string, n int) string {
	return "coalesce(CAST(" + strings.Join(numbered(prefix, n), " AS VARCHAR), ''), coalesce(CAST(") + " AS VARCHAR), '')"
}

// scanner passes rows of texts to take in their canonical form. The row is reused.
func scanner(fields []*field, take func([]string) error) func(*sql.Rows) error {
	row, into := make([]string, len(fields)), make([]any, len(fields))
	for i := range row {
		into[i] = &row[i]
	}
	return func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, f := range fields {
			switch {
			case f.Numeric() && strings.Contains(row[i], "."):
				row[i] = strings.TrimSuffix(strings.TrimRight(row[i], "0"), ".")
			case f.month:
				row[i] = row[i][:len("2026-03")]
			}
		}
		return take(row)
	}
}
