package report

import (
	"bytes"
	"io"
	"testing"
)

func BenchmarkWorkbookOf500000Lines(b *testing.B) {
	r := busyMonth(500_000)
	var out bytes.Buffer
	for b.Loop() {
		out.Reset()
		if err := WriteWorkbook(&out, r, English); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(out.Len())/1e6, "MB/workbook")
}

func BenchmarkCSVOf500000Lines(b *testing.B) {
	r := busyMonth(500_000)
	for b.Loop() {
		if err := WriteCSV(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}
