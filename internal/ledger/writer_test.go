package ledger_test

import (
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const widePart = `
time_zone: UTC
sources: {s: ""}
entities: {thing: {attributes: {name: {type: text}}}}
movements: {m: {kinds: {sale: {}}, attributes: {amount: {type: money}, never: {type: number}, noise: {type: text}}}}
feeds:
  f: {source: s, movement: m, files: f, format: {delimited: {}}, key: id, date: date, kind: kind, map: {amount: a, never: b, noise: c}}
`

// TestPartsArePlainParquet writes pages of every kind, with numbers of every width, and has two other readers read them.
func TestPartsArePlainParquet(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Parse("test.yaml", []byte(widePart), nil)
	check(err)
	blobs, err := blob.Open(testdb.Folder(t))
	check(err)
	f, random := cfg.Feeds["f"], rand.New(rand.NewPCG(1, 2))
	amount, noise := f.Type.Attributes.Index("amount"), f.Type.Attributes.Index("noise")
	writer := ledger.NewWriter(blobs, f, 1)
	add := writer.Lane()
	var want []string
	for i := range 40_000 {
		m := &model.Movement{Row: int64(i), ID: fmt.Sprintf("%07d", (i+500)*7%40_000+3), Date: 20260301, Kind: f.Type.Kinds[0], Cells: make([]model.Cell, 3)}
		shown := "null"
		if limit := min(int64(1)<<(i/600%61), 1e18-1); random.IntN(9) > 0 {
			m.Cells[amount] = model.Cell{Units: random.Int64N(2*limit+1) - limit, Set: true}
			shown = fmt.Sprint(m.Cells[amount].Units)
		}
		m.Cells[noise].Text = fmt.Sprintf("%x缶", random.Uint64())[random.IntN(8):]
		check(add(m))
		want = append(want, fmt.Sprint(i, " ", m.ID, " sale ", shown, " null ", m.Cells[noise].Text, " 20513"))
	}
	parts, err := writer.Finish()
	check(err)
	if len(parts) != 1 || parts[0].Least != store.Bound("3") || parts[0].Greatest != store.Bound("40002") {
		t.Fatalf("got %+v", parts)
	}

	db, err := sql.Open("duckdb", "")
	check(err)
	defer db.Close()
	var all string
	check(db.QueryRow(`SELECT string_agg(concat_ws(' ', line_row, line_id, kind, coalesce((amount::DECIMAL(38, 2) * 100)::BIGINT::TEXT, 'null'),
		coalesce(never::TEXT, 'null'), noise, line_date - DATE '1970-01-01'), '|' ORDER BY line_row) FROM read_parquet(?)`, blobs.Path(parts[0].Path)).Scan(&all))
	if all != strings.Join(want, "|") {
		t.Errorf("DuckDB reads %.200s", all)
	}

	file, err := os.Open(blobs.Path(parts[0].Path))
	check(err)
	defer file.Close()
	reader, row := parquet.NewReader(file), make([]parquet.Row, 1)
	for _, line := range want {
		if n, err := reader.ReadRows(row); n != 1 {
			check(fmt.Errorf("%w: %w", io.ErrUnexpectedEOF, err))
		}
		var values []string
		for _, value := range row[0] {
			values = append(values, strings.Trim(value.String(), "<>"))
		}
		if got := strings.Join(values, " "); got != line {
			t.Fatalf("parquet-go reads %s, not %s", got, line)
		}
	}
}
