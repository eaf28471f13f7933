package feed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

func TestReadMovements(t *testing.T) {
	f := mustCompile(t, `movement: stock, key: {field: id, pad: [3]}, date: day, kind: {field: [type, reason], join: /, through: kinds},
		skip_when: [{field: type, is: "00"}], map: {item: {field: item, pad: [4]}, quantity: count}`)
	for rows, want := range map[string]string{
		"1,2026/3/1,551,1,12,6.000":                      "[[001 2026-03-01 expired 0012 6]]",
		"1,20260301,702,0003,0000,2-":                    "[[001 2026-03-01 expired  -2]]",
		"1,20260301,0,,,":                                "[]",
		"1,20260301,551,0002,,1":                         `[] line 2 (001 of 2026-03-01), unknown movement kind in type+reason: "551/0002" is not in…`,
		"1,20260301,99,,,1":                              `[] line 2 (001 of 2026-03-01), unknown movement kind in type+reason: stock has no kind "lost"`,
		"1,00000000,10,,,1":                              "[] line 2 (001 of ), day: the date is blank",
		"1,20260301,10,,,":                               "[] …count: it is blank, and a movement needs its quantity",
		"1,20260301,31,,,1\n001,20260301,31,,,2":         "[[001 2026-03-01 expired  1]] line 3 …the line ID 001 is already at line 2",
		"1,20260301,31,,,1.500\n2,20260301,31,,,\"2,5\"": "refused: …another decimal mark…",
	} {
		preview := f.NewPreview(10)
		account, err := f.ReadMovements(strings.NewReader("id,day,type,reason,item,count\n"+rows+"\n"), nil, func(m *model.Movement) error {
			preview.AddMovement(m)
			return nil
		})
		got := fmt.Sprint(preview.Rows)
		for _, q := range account.Quarantined {
			got += fmt.Sprintf(" %s (%s of %s), %s", q.Place, q.Key, q.Date, q.Cause)
		}
		expect(t, rows, outcome(got, err), want)
		if err == nil && account.Rows != account.Skipped+int64(len(preview.Rows)+len(account.Quarantined)) {
			t.Errorf("%s: not every row is accounted for in %+v", rows, account)
		}
	}
}

// terminals is a feed like that of hand-held terminals.
const terminals = `movement: stock, key: slip, date: day, kind: {field: kind, through: kinds}, skip_when: [{field: note, is: TEST}],
	format: {fixed_width: {encoding: CP932, fields: [{name: slip, width: 12}, {name: day, width: 8}, {name: item, width: 5},
		{name: kind, width: 2}, {name: count, width: 5}, {name: unit, width: 1}, {name: amount, width: 7}, {name: note, width: 20}]}},
	map: {item: item, quantity: count, in_cases: {field: unit, through: is_case}, amount: amount, note: note}`

func sales(rows int) string {
	var text strings.Builder
	for i := range rows {
		// Every tenth has a note in Japanese.
		fmt.Fprintf(&text, "%012d20260301%05d10%05d1%07d%-4s%16s\r\n", i, i%900, i%30, i%30*130, map[bool]string{true: "\x95\xe2\x8f\x5b"}[i%10 == 0], "")
	}
	return text.String()
}

func readAll(t testing.TB, f *feed.Feed, text string) {
	account, err := f.ReadMovements(strings.NewReader(text), nil, func(*model.Movement) error { return nil })
	if err != nil || account.Rows == 0 || len(account.Quarantined) > 0 {
		t.Fatalf("%+v, %v", account, err)
	}
}

func TestSalesAllocateNothingForEachRow(t *testing.T) {
	f, few, many := mustCompile(t, terminals), sales(10_000), sales(30_000)
	if more := testing.AllocsPerRun(2, func() { readAll(t, f, many) }) - testing.AllocsPerRun(2, func() { readAll(t, f, few) }); more > 200 {
		t.Errorf("20,000 more rows take %.0f more allocations", more)
	}
}

// BenchmarkReadMovements reads a row in each operation.
func BenchmarkReadMovements(b *testing.B) {
	const rows = 100_000
	f, text := mustCompile(b, terminals), sales(rows)
	b.SetBytes(int64(len(text) / rows))
	b.ReportAllocs()
	b.ResetTimer()
	for left := b.N; left > 0; left -= rows {
		readAll(b, f, text[:min(left, rows)*len(text)/rows])
	}
}
