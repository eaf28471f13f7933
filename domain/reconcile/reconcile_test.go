package reconcile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

func compile(change func(*Spec)) (*Rules, error) {
	payment := Feed{
		Type: &model.MovementType{
			Name: "payment", Kinds: []*model.Kind{{Name: "refund"}}, Required: []bool{true, true, false, false},
			Attributes: model.Attributes{
				{Name: "id", Type: model.TypeText}, {Name: "amount", Type: model.TypeMoney}, {Name: "fee", Type: model.TypeMoney}, {Name: "brand", Type: model.TypeText},
			},
		},
		SourceOf: func(string) string { return "host" },
	}
	spec := Spec{Key: []string{"id"}, Amount: "amount", Compare: []string{"fee", "brand"}, Tolerance: map[string]string{"fee": "0.05"}, GraceHours: 6}
	change(&spec)
	return Compile(spec, payment, payment)
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Spec){
		"needs a key":           func(s *Spec) { s.Key = nil },
		"as required":           func(s *Spec) { s.Key = []string{"brand"} },
		"not money":             func(s *Spec) { s.Amount = "id" },
		"not a reference":       func(s *Spec) { s.Machine = "brand" },
		"other than the amount": func(s *Spec) { s.Tolerance["amount"] = "1" },
		"for a time":            func(s *Spec) { s.Tolerance["brand"] = "1" },
		"negative":              func(s *Spec) { s.Tolerance["fee"] = "-1" },
		`"void"`:                func(s *Spec) { s.Reversals = []string{"void"} },
	} {
		if _, err := compile(change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestOutcomesHoldInAnyOrder(t *testing.T) {
	rules, err := compile(func(*Spec) {})
	if err != nil {
		t.Fatal(err)
	}
	const day model.Date = 20260301
	line := func(side Side, id string, amount, fee int64) Line {
		return Line{side, id, day, amount < 0, []model.Cell{{Units: amount, Set: true}, {Units: fee, Set: fee != 0}, {}}}
	}
	for _, c := range []struct {
		want    Outcome
		changes []Change
		lines   []Line
	}{
		{Matched, nil, []Line{line(Live, "a", 100, 10), line(Final, "a", 100, 15)}},
		{Corrected, []Change{{"fee", "0.1", "0.16", false}}, []Line{line(Live, "a", 100, 10), line(Final, "a", 100, 16)}},
		{Corrected, []Change{{"fee", "", "0.01", false}}, []Line{line(Live, "a", 100, 0), line(Final, "a", 100, 1)}},
		{Pending, nil, []Line{line(Live, "a", 100, 0)}},
		{OnlyFinal, nil, []Line{line(Final, "a", 100, 0)}},
		{Duplicated, []Change{{"amount", "1", "2", false}}, []Line{line(Live, "a", 100, 0), line(Final, "a", 200, 0), line(Final, "b", 300, 0)}},
		{Reversed, []Change{{"amount", "-1", "-0.5", true}}, []Line{line(Live, "r", -100, 0), line(Final, "r", -50, 0)}},
	} {
		reversed := slices.Clone(c.lines)
		slices.Reverse(reversed)
		got := rules.Judge(c.lines, day, false)
		if got.Outcome != c.want || !slices.Equal(got.Changes, c.changes) || !reflect.DeepEqual(got, rules.Judge(reversed, day, false)) {
			t.Errorf("%v is %+v, want %s with %v in either order", c.lines, got, c.want, c.changes)
		}
	}
	if end := time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC); rules.Overdue(day, end.Add(-time.Second)) || !rules.Overdue(day, end) {
		t.Error("the grace does not end six hours after the day")
	}
}

// A terminal that is offline may give every payment one placeholder as its key.
func TestOneKeyAtEveryMachineIsJudgedQuickly(t *testing.T) {
	rules := &Rules{Fields: []Field{{Attribute: &model.Attribute{Type: model.TypeMoney}}, {Attribute: &model.Attribute{Type: model.TypeReference}}}, machine: 1}
	lines := make([]Line, 200_000)
	for i := range lines {
		lines[i] = Line{Side: Live, Day: 20260301, Cells: []model.Cell{{Units: 100, Set: true}, {Text: strconv.Itoa(1_000_000 + i/2), Set: true}}}
	}
	began := time.Now()
	f := rules.Judge(lines, 20260301, false)
	if took := time.Since(began); f.Outcome != Duplicated || len(f.Machines) != len(lines)/2 || took > 5*time.Second {
		t.Errorf("got %s at %d machines in %s", f.Outcome, len(f.Machines), took)
	}
}
