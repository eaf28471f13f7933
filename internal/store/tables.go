package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/internal/wire"
)

// A Table is one that the migrations make.
type Table struct {
	Schema, Name string
	Columns      []Column
	// Serial says that the database gives out its IDs.
	Serial bool
}

// A Column has the type that SQLite's migrations declare.
type Column struct{ Name, Type string }

// homeTable says where a hub's blobs lie, so each store has its own, and a copy leaves it out.
const homeTable = "home"

// tablesOf finds a format's tables by migrating a database in memory. So a new table needs no code here, and others'
// tables in the same PostgreSQL schema are left alone.
func tablesOf(ctx context.Context, format Format) (tables []Table, err error) {
	for _, schema := range schemas {
		db, err := sql.Open(sqliteDriver, ":memory:")
		if err != nil {
			return nil, err
		}
		defer db.Close()
		db.SetMaxOpenConns(1)
		if err := sqliteDialect.migrate(ctx, db, schema, format[schema]); err != nil {
			return nil, err
		}
		rows, err := db.QueryContext(ctx, `SELECT m.name, m.sql LIKE '%AUTOINCREMENT%', c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c
			WHERE m.type = 'table' AND m.name NOT IN ('sqlite_sequence', ?) ORDER BY m.name, c.cid`, migrationsTable(schema))
		err = each(rows, err, func(rows *sql.Rows) error {
			table, column := Table{Schema: schema}, Column{}
			err := rows.Scan(&table.Name, &table.Serial, &column.Name, &column.Type)
			if len(tables) == 0 || tables[len(tables)-1].Name != table.Name {
				tables = append(tables, table)
			}
			last := &tables[len(tables)-1]
			last.Columns = append(last.Columns, column)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// copiedTables returns those of a format's tables that a backup holds.
func copiedTables(ctx context.Context, format Format) ([]Table, error) {
	tables, err := tablesOf(ctx, format)
	return slices.DeleteFunc(tables, func(t Table) bool { return t.Name == homeTable }), err
}

func (t Table) columnList() string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = `"` + column.Name + `"`
	}
	return strings.Join(names, ", ")
}

// A cell scans a value of either database and appends it, after a flag that it is not NULL, in the same bytes for both.
type cell struct {
	Column
	rows *[]byte
}

func (c cell) Scan(value any) error {
	rows := wire.AppendBool(*c.rows, value != nil)
	var fits bool
	switch v := value.(type) {
	case nil:
		fits = true
	case bool:
		rows, fits = wire.AppendBool(rows, v), c.Type == "BOOLEAN"
	case int64:
		rows, fits = wire.AppendInt(rows, v), c.Type == "INTEGER" || c.Type == "BIGINT"
	case float64:
		rows, fits = wire.AppendInt(rows, int64(math.Float64bits(v))), c.Type == "DOUBLE PRECISION"
	case string:
		rows, fits = wire.AppendText(rows, v), c.Type == "TEXT" || c.Type == "BLOB"
	case []byte:
		rows, fits = wire.AppendText(rows, v), c.Type == "TEXT" || c.Type == "BLOB"
	}
	if *c.rows = rows; !fits {
		return fmt.Errorf("a %T is no value for a column of %s", value, c.Type)
	}
	return nil
}

// read is the reverse of a cell's Scan.
func (c Column) read(d *wire.Decoder) any {
	if !d.Bool() {
		return nil
	}
	switch c.Type {
	case "BOOLEAN":
		return d.Bool()
	case "DOUBLE PRECISION":
		return math.Float64frombits(uint64(d.Int()))
	case "TEXT":
		return d.Text()
	case "BLOB":
		return append([]byte{}, d.Text()...)
	}
	return d.Int()
}
