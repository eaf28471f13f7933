package feed

import (
	"fmt"
	"io"
	"slices"
)

// PourAtPace is PourMovements with the given rows read alone, workers and bytes in a run.
func (f *Feed) PourAtPace(in io.ReadSeeker, corrections Corrections, lead int64, workers, runBytes int, sink Sink) (Account, error) {
	r := &movementReader{Feed: f, in: in, corrections: corrections}
	return r.settle(pace{lead: lead, workers: workers, runBytes: runBytes}, sink)
}

// Summary is equal for tallies that count the same.
func (t *Tally) Summary() string {
	text := fmt.Sprint(t.days())
	for _, sum := range slices.Concat(t.Controls, t.Sums) {
		text += fmt.Sprint(" ", sum.total(), sum.Blank, sum.Unreadable)
	}
	return text
}
