package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"sync"

	_ "github.com/duckdb/duckdb-go/v2" // The driver.

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Ledger queries parts. It is safe for concurrent use, and starts DuckDB only when first asked.
type Ledger struct {
	blobs blob.Folder
	mutex sync.Mutex
	db    *sql.DB
}

// New returns the ledger in a folder.
func New(blobs blob.Folder) *Ledger { return &Ledger{blobs: blobs} }

func (l *Ledger) open() (db *sql.DB, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.db != nil {
		return l.db, nil
	}
	if db, err = sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false"); err != nil {
		return nil, err
	}
	if _, err := db.Exec("SET temp_directory = " + literal(l.blobs.Path("partial/duckdb"))); err != nil {
		_ = db.Close()
		return nil, err
	}
	l.db = db
	return db, nil
}

// Close stops DuckDB.
func (l *Ledger) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.db == nil {
		return nil
	}
	return l.db.Close()
}

// A Filter picks the lines whose column, LineID or a reference, holds one of the keys, whatever its leading zeros.
type Filter struct {
	Column string
	Keys   []string
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// DuckDB reads every path as a pattern.
var unglob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Read passes the lines in some of a feed's parts to take, in no order. The movement is reused; its texts are not.
func (l *Ledger) Read(ctx context.Context, f *feed.Feed, parts []store.Part, filter *Filter, take func(*store.Part, *model.Movement)) error {
	if len(parts) == 0 || filter != nil && len(filter.Keys) == 0 {
		return nil
	}
	db, err := l.open()
	if err != nil {
		return err
	}
	fields := newLayout(f).fields
	query, args := l.query(fields, parts, filter)
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return fmt.Errorf("reading the ledger of %s: %w", f.Name, err)
	}
	defer rows.Close()

	var part int64
	var kind string
	m := &model.Movement{Cells: make([]model.Cell, len(f.Type.Attributes))}
	into := []any{&part, &m.Row, &m.ID, &kind}
	for _, field := range fields[firstAttribute:] {
		if cell := &m.Cells[field.cell]; field.numeric {
			into = append(into, &cell.Units)
		} else {
			into = append(into, &cell.Text)
		}
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for _, field := range fields[firstAttribute:] {
			cell := &m.Cells[field.cell]
			if cell.Set = cell.Text != "" || field.numeric && cell.Units != null; !cell.Set {
				cell.Units = 0
			}
		}
		m.Date, m.Kind = parts[part].Day, f.Type.Kind(kind)
		take(&parts[part], m)
	}
	return rows.Err()
}

func (l *Ledger) query(fields []field, parts []store.Part, filter *Filter) (string, []any) {
	columns := []string{"CAST(file_index AS BIGINT)"}
	for _, field := range fields {
		name := strconv.Quote(field.name)
		if field.attribute != nil && field.numeric {
			places := int(field.attribute.Places())
			name = fmt.Sprintf("coalesce(CAST(CAST(%s AS DECIMAL(38, %d)) * 1%s AS BIGINT), %d - 1)", name, places, strings.Repeat("0", places), null+1)
		}
		columns = append(columns, name)
	}
	paths := make([]string, len(parts))
	for i, part := range parts {
		paths[i] = literal(unglob.Replace(l.blobs.Path(part.Path)))
	}
	query := "SELECT " + strings.Join(columns, ", ") + " FROM read_parquet([" + strings.Join(paths, ", ") + "], hive_partitioning = false)"
	if filter == nil {
		return query, nil
	}
	// This also takes keys with letters that differ in leading zeros. The caller tells them apart.
	return query + " WHERE ltrim(" + strconv.Quote(filter.Column) + ", '0') IN (SELECT ltrim(unnest(string_split(?, chr(31))), '0'))",
		[]any{strings.Join(filter.Keys, "\x1f")}
}
