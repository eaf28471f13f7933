package ledger

import "strconv"

// Seconds returns a time of a line as seconds since 1970, or null if it is blank. Like Hash, it is DuckDB's own.
func Seconds(time string) string { return "epoch_ms(TRY_CAST(" + time + " AS TIMESTAMP)) // 1000" }

// HashLiteral returns the nth of the values that Hash can have, in their order. It has Hash's type, so that a comparison
// with it needs no cast of the column.
func HashLiteral(n uint64) string { return "CAST(" + strconv.FormatUint(n, 10) + " AS UBIGINT)" }
