package repeat_test

import (
	"fmt"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/internal/repeat"
	"github.com/nayose-mdm/nayose/testenv"
)

type line struct {
	id string
	repeat.Line
}

// check gives runs of lines to three logs in turn, and compares what they find with a search of every earlier line.
func check(t rapid.TB, folder string, lines []line, run, reach int) {
	finder := repeat.NewFinder(folder)
	defer finder.Close()
	logs := []*repeat.Log{finder.Log(), finder.Log(), finder.Log()}
	for i, l := range lines {
		log := logs[i/run%len(logs)]
		err := log.Add(l.id, l.Line)
		if err == nil && (i+1)%run == 0 {
			err = log.Break()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	found, err := finder.Find(reach, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	standing, some := map[string][]repeat.Line{}, false
	for _, l := range lines {
		var want int64
		for _, earlier := range standing[l.id] {
			if want == 0 && int(max(earlier.Day-l.Day, l.Day-earlier.Day)) <= reach {
				want, some = earlier.Number, true
			}
		}
		if want == 0 {
			standing[l.id] = append(standing[l.id], l.Line)
		}
		if got, _ := found.Of(l.id, l.Line); got != want {
			t.Fatalf("%v repeats line %d, not %d", l, want, got)
		}
	}
	if found.Any() != some {
		t.Fatalf("Any is not %v", some)
	}
}

func TestFindsExactlyTheRepeats(t *testing.T) {
	testenv.Seed()
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var lines []line
		for i, step := range rapid.SliceOfN(rapid.IntRange(0, rapid.IntRange(0, 12).Draw(t, "disorder")), 0, 80).Draw(t, "steps") {
			lines = append(lines, line{fmt.Sprint(i + step), repeat.Line{Number: int64(i + 1), Day: rapid.Int32Range(-2, 2).Draw(t, "day")}})
		}
		check(t, folder, lines, rapid.IntRange(1, 10).Draw(t, "run"), rapid.SampledFrom([]int{0, 1, math.MaxInt32}).Draw(t, "reach"))
	})
}

func TestIDsThatDoNotFitInMemory(t *testing.T) {
	folder := t.TempDir()
	for _, stride := range []int{1, 7919} {
		const count = 150_000
		lines := make([]line, count)
		for i := range lines {
			lines[i] = line{fmt.Sprintf("%0200d", i*stride%count), repeat.Line{Number: int64(i + 1)}}
		}
		lines[count-1].id, lines[90_000].id = lines[40_000].id, lines[89_999].id
		check(t, folder, lines, 3000, 0)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}
