package store

import (
	"fmt"
	"strings"
)

// rowsPerArray keeps a batch within PostgreSQL's 65,535 arguments, should it have to be sent row by row.
const rowsPerArray = 2048

// writeMany is write for the tables that a load fills by the million. No two rows may have one key.
func writeMany[Row any](t *Tx, statement string, columns int, rows []Row, args func([]any, Row) []any) error {
	if !t.store.dialect.arrays || len(rows) <= rowsPerInsert {
		return write(t, statement, columns, rows, args)
	}
	return inBatches(t, statement, "("+marks(columns)+")", rowsPerArray, nil, rows, args,
		func(batch string, args []any) error { return t.executeArrays(statement, batch, columns, args) })
}

// executeArrays runs a batch of a statement with an array for each column. Both ends take far less time over that
// than over an argument for each value. A batch with a column of any other type, or of several, is run as it is.
func (t *Tx) executeArrays(statement, batch string, columns int, args []any) error {
	arrays, casts := make([]any, columns), make([]string, columns)
	for i := range columns {
		var kind string
		switch args[i].(type) {
		case int64:
			kind, arrays[i] = "bigint", arrayOf[int64](args[i:], columns)
		case string:
			kind, arrays[i] = "text", arrayOf[string](args[i:], columns)
		case []byte:
			kind, arrays[i] = "bytea", arrayOf[[]byte](args[i:], columns)
		}
		if arrays[i] == nil {
			return t.execute(batch, args)
		}
		casts[i] = fmt.Sprintf("$%d::%s[]", i+1, kind)
	}
	return t.execute(strings.Replace(statement, "VALUES ...", "SELECT * FROM unnest("+strings.Join(casts, ", ")+")", 1), arrays)
}

// arrayOf returns every nth argument as a []T, or nil if one is no T.
func arrayOf[T any](args []any, n int) any {
	array := make([]T, 0, len(args)/n+1)
	for i := 0; i < len(args); i += n {
		value, is := args[i].(T)
		if !is {
			return nil
		}
		array = append(array, value)
	}
	return array
}
