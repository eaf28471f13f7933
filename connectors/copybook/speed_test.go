package copybook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/nayose-mdm/nayose/connectors"
)

const machineLayout = `01 R. 05 NO PIC 9(8). 05 ROUTE. 10 OFFICE PIC 9(3). 10 ROUTE-NO PIC 9(3). 05 MAKER PIC X. 05 MODEL PIC X(8).
	05 SERIAL PIC X(14). 05 SITE PIC X(42). 05 ADDRESS PIC X(82). 05 SPOT PIC X(26). 05 INSTALLED PIC 9(8) COMP-3.
	05 COMMISSION PIC S9(2)V9 COMP-3. 05 FILLER PIC X(6).`

func machines(count int) (data []byte) {
	for i := range count {
		data = slices.Concat(data, encode("930", fmt.Sprintf("%08d1010043", i*7919)), pad("930", "K42B", 8), pad("930", fmt.Sprint("TR", i*104729), 14),
			pad("930", []string{"株式会社青葉物流センター", "中央駐車場", "みどり病院"}[i%3], 42),
			pad("930", []string{"神奈川県横浜市西区北幸二丁目１５番１号", "港区芝浦３−１６−５"}[i%2], 82),
			pad("930", []string{"1F ロビー", "", "正面入口", "3階"}[i%4], 26), encode("930", "<020150131F 150C>      "))
	}
	return data
}

const ledgerLayout = `01 R. 05 NO PIC 9(12). 05 DAY PIC 9(8) COMP-3. 05 LINE OCCURS 6. 10 PRODUCT PIC 9(8). 10 QTY PIC S9(9) COMP.
	10 PRICE PIC S9(9)V99 COMP-3. 10 AMOUNT PIC S9(13)V99 COMP-3. 10 TAX PIC S9(9)V99.`

func ledger(count int) (data []byte) {
	for i := range count {
		data = append(data, host(fmt.Sprintf("%012d<020260301F>", i))...)
		for line := range 6 {
			n := (i*6 + line) * 7919 % 100_000
			data = append(data, host(fmt.Sprintf("%08d<%08X %011dC %015d%c>%010d<C5>", n, n%500, n, n*(n%500), "CD"[n%2], n/10))...)
		}
	}
	return data
}

// drain reads every row of so many copies of data.
func drain(t testing.TB, f connectors.Format, data []byte, copies int) {
	parts := make([]io.Reader, copies)
	for i := range parts {
		parts[i] = bytes.NewReader(data)
	}
	r, err := f.Open(io.MultiReader(parts...), nil)
	for err == nil {
		var row *connectors.Row
		if row, err = r.Next(); err == nil && len(row.Faults) > 0 {
			t.Fatal(row.Faults)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}

func benchmark(b *testing.B, layout string, data []byte) {
	f, err := newFormat(layout, Spec{Encoding: "IBM930"})
	if err != nil {
		b.Fatal(err)
	}
	const copies = 300
	b.SetBytes(int64(copies * len(data)))
	for b.Loop() {
		drain(b, f, data, copies)
	}
}

// The target of both is 200 MB/s.
func BenchmarkMachines(b *testing.B) { benchmark(b, machineLayout, machines(1000)) }
func BenchmarkNumbers(b *testing.B)  { benchmark(b, ledgerLayout, ledger(1000)) }

func TestMemoryIsFlat(t *testing.T) {
	for layout, data := range map[string][]byte{machineLayout: machines(1000), ledgerLayout: ledger(1000)} {
		f, err := newFormat(layout, Spec{Encoding: "IBM930"})
		if err != nil {
			t.Fatal(err)
		}
		allocated := func(copies int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			drain(t, f, data, copies)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(5), allocated(50); large > small+32<<10 {
			t.Errorf("allocated %d bytes, and %d for a file ten times larger", small, large)
		}
	}
}
