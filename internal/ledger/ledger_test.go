package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const configuration = `
time_zone: UTC
sources: {s: ""}
entities: {thing: {attributes: {name: {type: text}}}}
movements:
  m:
    kinds: {sale: {}, lost: {writeoff: loss}}
    attributes: {amount: {type: money}, order: {type: text}, unmapped: {type: number}}
feeds:
  f: {source: s, movement: m, files: f, format: {delimited: {}}, key: id, date: date, kind: kind, map: {amount: amount, order: note}}
`

func TestMovementsComeBackExactly(t *testing.T) { onEachEngine(t, movementsComeBack) }

func movementsComeBack(t *testing.T, open opener) {
	cfg, err := config.Parse("test.yaml", []byte(configuration), nil)
	if err != nil {
		t.Fatal(err)
	}
	l, blobs := open()
	f, file := cfg.Feeds["f"], "id,date,kind,amount,note\n007,1969-12-31,lost,-9999999999999999.99,缶'\nb,2026-03-01,lost,0,\nc,2026-03-01,sale,,x\n"
	writer := ledger.NewWriter(blobs, f, 1)
	add := writer.Lane()
	show := func(m *model.Movement) string { return fmt.Sprint(m.Row, m.ID, m.Date, m.Kind.Name, m.Cells) }
	var want []string
	if _, err := f.ReadMovements(strings.NewReader(file), nil, func(m *model.Movement) error {
		want = append(want, show(m))
		return add(m)
	}); err != nil {
		t.Fatal(err)
	}
	parts, err := writer.Finish()
	if err != nil || len(parts) != 3 || len(want) != 3 {
		t.Fatalf("got %v from %v: %v", parts, want, err)
	}
	db, err := store.Open(t.Context(), testdb.Folder(t), "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tx, err := db.Write(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Close()
	if err := tx.SaveParts(1, parts, false); err != nil {
		t.Fatal(err)
	}
	lines, err := l.Standing(tx, cfg, f, model.Period{})
	if err != nil {
		t.Fatal(err)
	}
	for filter, want := range map[*ledger.Filter][]string{nil: want, {Column: ledger.LineID, Keys: []string{"7", "'", "z"}}: want[:1]} {
		var got []string
		if err := l.Read(t.Context(), lines, filter, func(_ model.LoadID, m *model.Movement) { got = append(got, show(m)) }); err != nil {
			t.Fatal(err)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("with %v got %v, want %v", filter, got, want)
		}
	}
}
