package store

import (
	"database/sql"
	"math/bits"
	"strings"
	"unsafe"
)

// Statements take many rows at a time, and bypass gorm's reflection.
const (
	rowsPerInsert = 128
	keysPerQuery  = 512
)

// bind turns each ? of a statement into the dialect's mark.
func (t *Tx) bind(statement string) string {
	if t.store.dialect.placeholder(1) == "?" {
		return statement
	}
	var bound strings.Builder
	for n, part := range strings.Split(statement, "?") {
		if n > 0 {
			bound.WriteString(t.store.dialect.placeholder(n))
		}
		bound.WriteString(part)
	}
	return bound.String()
}

func marks(n int) string { return strings.Repeat(",?", n)[1:] }

// inBatches runs a statement over rows, with its "..." replaced by a mark, or a group of marks, for each. Batches are
// powers of two, so that there are few distinct statements, which the drivers keep prepared.
func inBatches[Row any](t *Tx, statement, mark string, size int, lead []any, rows []Row, args func([]any, Row) []any,
	run func(string, []any) error) error {
	var buffer []any
	for len(rows) > 0 {
		size = min(size, 1<<(bits.Len(uint(len(rows)))-1))
		batch := t.bind(strings.Replace(statement, "...", strings.Repeat(","+mark, size)[1:], 1))
		for ; len(rows) >= size; rows = rows[size:] {
			buffer = append(buffer[:0], lead...)
			for _, row := range rows[:size] {
				buffer = args(buffer, row)
			}
			if err := run(batch, buffer); err != nil {
				return err
			}
		}
	}
	return nil
}

// write runs a statement such as "INSERT INTO t (a, b) VALUES ..." with the given number of arguments for each row.
func write[Row any](t *Tx, statement string, columns int, rows []Row, args func([]any, Row) []any) error {
	return inBatches(t, statement, "("+marks(columns)+")", rowsPerInsert, nil, rows, args, t.execute)
}

func (t *Tx) execute(batch string, args []any) error {
	_, err := t.sql.ExecContext(t.ctx, batch, args...)
	return err
}

// bytesOf lets a blob be bound without a copy. Drivers do not write to what they are given.
func bytesOf(blob string) []byte { return unsafe.Slice(unsafe.StringData(blob), len(blob)) }

type integer interface{ ~int64 | ~uint32 | ~uint64 }

func appendID[ID integer](args []any, id ID) []any { return append(args, int64(id)) }

func appendText(args []any, text string) []any { return append(args, text) }

// among runs a query such as "SELECT a FROM t WHERE b = ? AND c IN (...)" over keys, and calls scan for each row.
func among[Key any](t *Tx, query string, lead []any, keys []Key, arg func([]any, Key) []any, scan func(*sql.Rows) error) error {
	return inBatches(t, query, "?", keysPerQuery, lead, keys, arg, func(batch string, args []any) error {
		rows, err := t.sql.QueryContext(t.ctx, batch, args...)
		return each(rows, err, scan)
	})
}

// query calls scan for each row of a query.
func (t *Tx) query(query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := t.sql.QueryContext(t.ctx, t.bind(query), args...)
	return each(rows, err, scan)
}

func each(rows *sql.Rows, err error, scan func(*sql.Rows) error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// printable makes any text fit a text column: PostgreSQL takes neither zero bytes nor broken UTF-8.
func printable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", `\0`), "?")
}
