package ledger

// The ledger's SQL is written once, before it is known which engine will run it. What the engines spell differently is
// put between marks, which a session replaces. A mark is a NUL, and Literal lets no text hold one.

import (
	"encoding/json"
	"fmt"
	"strings"
)

const mark = "\x00"

// What follows an opening mark says what is inside.
const (
	filesMark  = "f"
	duckDBMark = "d"
	trinoMark  = "t"
)

// either returns SQL in two spellings, which hold no mark.
func either(duckDB, trino string) string {
	return mark + duckDBMark + duckDB + mark + mark + trinoMark + trino + mark
}

// Files returns a relation over Parquet blobs that have the same columns. A query names those that it wants.
func (*Ledger) Files(keys ...string) string { return files(keys...) }

func files(keys ...string) string { return mark + filesMark + strings.Join(keys, "\n") + mark }

// spell returns a query as one engine reads it.
func spell(query, engineMark string, relation func(keys []string) (string, error)) (_ string, err error) {
	pieces := strings.Split(query, mark)
	for i := 1; i < len(pieces) && err == nil; i += 2 {
		switch kind, inside := pieces[i][:1], pieces[i][1:]; kind {
		case filesMark:
			pieces[i], err = relation(strings.Split(inside, "\n"))
		case engineMark:
			pieces[i] = inside
		default:
			pieces[i] = ""
		}
	}
	return strings.Join(pieces, ""), err
}

// perFile returns an expression, over Files, that has one of some values for each of them.
func perFile[T int64 | string](values []T) string {
	literals, element := make([]string, len(values)), "BIGINT"
	for i, value := range values {
		literals[i] = fmt.Sprint(value)
		if text, is := any(value).(string); is {
			literals[i], element = Literal(text), "VARCHAR"
		}
	}
	return either("["+strings.Join(literals, ", ")+"]", fromJSON(values, "ARRAY("+element+")")) + "[CAST(file_index AS BIGINT) + 1]"
}

// fromJSON returns a constant of Trino's, whose own syntax for an array takes only 254 elements.
func fromJSON(value any, sqlType string) string {
	text, _ := json.Marshal(value) // It is given only numbers and texts.
	return "CAST(JSON " + Literal(string(text)) + " AS " + sqlType + ")"
}

// Hash returns a 64-bit hash of some expressions, which differs between engines and may between their versions.
func Hash(expressions ...string) string {
	list := strings.Join(expressions, ", ")
	return either("hash(", "from_big_endian_64(xxhash64(to_utf8(json_format(CAST(ROW(") + list + either(")", ") AS JSON)))))")
}

// The rest is for a local session alone.

// Seconds returns a time of a line as seconds since 1970, or null if it is blank.
func Seconds(time string) string { return "epoch_ms(TRY_CAST(" + time + " AS TIMESTAMP)) // 1000" }

// byteLength returns the length of a text in UTF-8.
func byteLength(text string) string { return "strlen(" + text + ")" }
