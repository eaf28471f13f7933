package report

import (
	"io"
	"testing"
)

func BenchmarkWorkbookOf500000Lines(b *testing.B) {
	r := busyMonth(500_000)
	for b.Loop() {
		if err := WriteWorkbook(io.Discard, r, English, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCSVOf500000Lines(b *testing.B) {
	r := busyMonth(500_000)
	for b.Loop() {
		if err := WriteCSV(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}
