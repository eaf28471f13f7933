package feed_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

const (
	takings = `movement: stock, date: day, kind: {field: kind, through: kinds}, skip_when: [{field: kind, is: "00"}], map: {quantity: count, amount: yen}, `
	summed  = takings + `control: {extension: .ctrl, line: "{count},{sum},{sum}", sums: [{field: count}, {field: yen, decimals: 2}]}`
)

// monday is the date of the files that are judged.
var monday = time.Date(2026, 3, 30, 0, 0, 0, 0, tokyo)

// judge gives the gates' verdict on rows of day, kind, count and yen, whose account has been through JSON.
func judge(t *testing.T, settings, control string, rows ...string) string {
	t.Helper()
	f, text := mustCompile(t, settings), "id,day,kind,count,yen\n"
	for i, row := range rows {
		text += fmt.Sprintf("%d,%s\n", i+1, row)
	}
	read, err := f.ReadMovements(strings.NewReader(text), nil, func(*model.Movement) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	var account feed.Account
	if stored, err := json.Marshal(read); err != nil || json.Unmarshal(stored, &account) != nil {
		t.Fatalf("the account does not survive JSON: %v", err)
	}
	return verdict(t, f, feed.Candidate{Past: feed.Past{File: "a_20260330.csv"}, Control: control, Account: &account}, nil)
}

func verdict(t *testing.T, f *feed.Feed, c feed.Candidate, history []feed.Past) string {
	t.Helper()
	c.SourceTime, c.History = monday.Unix(), func() ([]feed.Past, error) { return history, nil }
	v, err := f.Judge(c, monday.AddDate(0, 0, 3))
	if err != nil {
		t.Fatal(err)
	}
	if v.Unusual != nil {
		return "held: " + v.Unusual.Error()
	}
	return outcome("ok", v.Wrong)
}

func TestControlSums(t *testing.T) {
	rows := []string{"20260330,10,1,0.10", "20260330,00,2,0.2", "20260330,77,4-,1000", "20260330,10,1,0"}
	for control, want := range map[string]string{
		"4,0,100030": "ok", "4, +0 ,1000.3\r\n": "ok", "4,0,1,000.30": "ok",
		"4,0,100031":  "refused: the control sum of yen in a_20260330.ctrl is 1000.31…add up to 1000.3…",
		"4,1-,100030": "refused: the control sum of count in a_20260330.ctrl is -1 but the records add up to 0;…",
	} {
		expect(t, control, judge(t, summed, control, rows...), want)
	}
	expect(t, "no rows", judge(t, summed, "0,0,0"), "ok")
	expect(t, "unreadable", judge(t, summed, "2,3,500", "20260330,10,1,2", "20260330,10,2,x"),
		"held: its control sum cannot be proved, since yen gives no number in 1 of 2 records; in the file, …is 5 but the records add up to 2")
	huge := slices.Repeat([]string{"20260330,00,999999999999999999,0"}, 20)
	expect(t, "overflow", judge(t, summed, "20,1,0", huge...), "refused: …add up to 19999999999999999980;…")
}

func TestGates(t *testing.T) {
	good, bad := "20260330,10,1,0.1", "20260330,77,1,0.1"
	mixed := func(goods, bads int) []string {
		return append(slices.Repeat([]string{good}, goods), slices.Repeat([]string{bad}, bads)...)
	}
	spread := []string{good, "20260327,10,1,0.1", "20260331,10,1,0.1", good}
	for _, c := range []struct {
		gates string
		rows  []string
		want  string
	}{
		{"", mixed(0, 9), "ok"}, {"", mixed(10, 10), "ok"},
		{"", mixed(9, 10), "held: 10 of 19 rows would be quarantined, which is more than 50%; in the file, the first is line 11, unknown movement kind…"},
		{"max_quarantined: 100", mixed(0, 20), "ok"}, {"max_quarantined: 0.5", mixed(199, 1), "ok"}, {"max_quarantined: 0.5", mixed(198, 1), "held: 1 of 199…"},
		{"max_age_days: 3", spread, "ok"}, {"max_age_days: 2", spread, "held: it is dated 2026-03-30, 3 days ago, and max_age_days is 2"},
		{"line_dates: {days_before: 3, days_after: 1}", spread, "ok"}, {"line_dates: {days_after: 0, allow: 25}", spread, "ok"},
		{"line_dates: {days_before: 2, days_after: 0}, max_age_days: 0", spread, "held: it is dated…; 2 of 4 lines…from 2026-03-27 to 2026-03-31"},
		{`checks: [{name: a, expr: "sum_amount == 0.3 && sum_amount / sum_quantity * 3 - 0.1 == 0.2 && 3 >= sum_quantity"}]`, mixed(3, 1), "ok"},
		{`checks: [{name: a, expr: "days == 3 && days_before == 3 && days_after == 1 && weekday == 'Monday' && age_days == 3"}]`, spread, "ok"},
		{`checks: [{name: a, expr: "sum_amount > taken"}]`, mixed(3, 1), `held: it fails the check "a" (sum_amount > taken): taken is 3; in the file, sum_amount is 0.3`},
		{`checks: [{name: a, expr: "rows > 0", refuse: true}]`, nil, `refused: it fails the check "a" (rows > 0): rows is 0`},
		{`checks: [{name: a, expr: "sum_amount / rows > 1", refuse: true}]`, nil, `held: the check "a"…cannot be worked out…division by zero…`},
		{`checks: [{name: a, expr: "rows == usual"}]`, spread, "ok"},
	} {
		expect(t, c.gates, judge(t, takings+"gates: {"+c.gates+"}", "", c.rows...), c.want)
	}
}

func TestVolume(t *testing.T) {
	// days makes the files of the days before Monday, newest first.
	days := func(suffix string, sizes ...int64) (past []feed.Past) {
		for i, size := range sizes {
			day := monday.AddDate(0, 0, -1-i)
			past = append(past, feed.Past{ID: model.LoadID(i + 1), File: day.Format("a_20060102") + suffix + ".csv", Hash: fmt.Sprint(i), SourceTime: day.Unix(), Records: size})
		}
		return past
	}
	steady := days("", 1000, 1100, 900)
	for name, c := range map[string]struct {
		settings, hash string
		history        []feed.Past
		records        int64
		want           string
	}{
		"a tenth":           {takings, "", steady, 100, "held: it has 100 records, 10% of the usual 1000 (the median of the last 3 files)"},
		"empty":             {takings, "", steady, 0, "held: it has 0 records…"},
		"a quiet day":       {takings, "", steady, 300, "ok"},
		"far more":          {takings, "", steady, 20000, "held: …2000% of the usual…"},
		"a short history":   {takings, "", steady[:2], 1, "ok"},
		"a small feed":      {takings, "", days("", 50, 60, 70), 1, "ok"},
		"another region":    {takings, "", days("_east", 1000, 1000, 1000), 1, "ok"},
		"a correction":      {takings, "", append([]feed.Past{{File: "a_20260330.csv", SourceTime: monday.Unix(), Records: 1000}}, steady...), 1, "ok"},
		"a quiet weekday":   {takings, "", days("", 1000, 1000, 1000, 1000, 1000, 1000, 110), 100, "ok"},
		"after a holiday":   {takings, "", days("", 100, 100, 2000, 2000, 2000, 2000, 110), 2000, "ok"},
		"after a weekend":   {takings, "", days("", 100, 100, 1000, 1000, 1000, 1000, 1000), 100, "held: …(that of the last Monday)"},
		"a new usual":       {takings, "", days("", 100, 100, 100, 1000, 1000, 1000, 1000), 100, "ok"},
		"yesterday's again": {takings, "0", steady, 1000, "held: it has the same bytes as load 1, which is for 2026-03-29"},
		"switched off":      {takings + "gates: {volume: {min: 0}}", "", steady, 0, "ok"},
		"a delta":           {"", "", steady, 1, "ok"},
		"a delta, if asked": {"gates: {volume: {min: 90}}", "", days("", 10, 10, 10), 8, "held: …80% of the usual 10…"},
		"a check":           {`gates: {checks: [{name: a, expr: "rows >= usual"}]}`, "", steady, 999, "held: …rows is 999, usual is 1000"},
	} {
		candidate := feed.Candidate{Past: feed.Past{File: "a_20260330.csv", Hash: c.hash}, Account: &feed.Account{Rows: c.records, Records: c.records}}
		expect(t, name, verdict(t, mustCompile(t, c.settings), candidate, c.history), c.want)
	}
}

func TestPushesAskForNoHistory(t *testing.T) {
	for _, settings := range []string{"", takings} {
		push := feed.Candidate{Past: feed.Past{File: "a_20260330.csv", SourceTime: monday.Unix() + 1}, Account: &feed.Account{Rows: 1, Records: 1}}
		push.History = func() ([]feed.Past, error) { return nil, errors.New("it was asked for") }
		if v, err := mustCompile(t, settings).Judge(push, monday); err != nil || v != (feed.Verdict{}) {
			t.Errorf("%q: %v, and the history: %v", settings, v, err)
		}
	}
}

func TestTalliesAllocateNothingForARow(t *testing.T) {
	text := "id,day,kind,count,yen\n" + strings.Repeat("1,20260330,10,1,12.5\n2,20260329,10,-2,7\n", 1000)
	allocations := func(settings string) float64 {
		f := mustCompile(t, settings)
		return testing.AllocsPerRun(2, func() {
			if _, err := f.ReadMovements(strings.NewReader(text), nil, func(*model.Movement) error { return nil }); err != nil {
				t.Fatal(err)
			}
		})
	}
	// A garbage collection empties pools, which costs a few.
	if more := allocations(summed+`, gates: {checks: [{name: a, expr: "sum_amount > days"}]}`) - allocations(takings); more > 200 {
		t.Errorf("gates cost %v allocations for 2,000 rows", more)
	}
}

func TestBadGatesAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		`control: {extension: .ctrl, line: "{count} {sum}"}`:                       "…has {sum} 1 times, and sums names 0…",
		`control: {extension: .ctrl, line: "{count} {sum}", sums: [{field: yen}]}`: `…does not read the field "yen"…`,
		takings + `gates: {checks: [{name: a, expr: "sum_amont > 0"}]}`:            "…unknown name sum_amont…sum_amount…",
		`gates: {checks: [{name: a, expr: "rows"}]}`:                               "…expected bool…",
		`gates: {line_dates: {days_after: 1}}`:                                     "…only movements have dates",
		`gates: {volume: {max: 50}}`:                                               "…max one from 100 up…",
		`expect: {schedule: "@every 1h"}`:                                          "…times of the clock…",
		`expect: {schedule: "@daily", grace: "30"}`:                                "…not a length of time…",
		`expect: {schedule: "@daily", except: [02-30]}`:                            "…is not a date…",
	} {
		_, err := compile(settings)
		expect(t, settings, outcome("ok", err), "refused: "+want)
	}
}

func TestExpectedDeliveries(t *testing.T) {
	for _, c := range []struct{ settings, files, want string }{
		{`expect: {schedule: "0 5 * * *"}`, "a_20260327.csv a_20260330.csv", "28 05: no file, 29 05: no file"},
		{`expect: {schedule: "0 5 * * MON-FRI"}`, "a_20260327.csv a_20260331.csv", "30 05: no file"},
		{`expect: {schedule: "0 5 * * TUE-SAT", days_before: 1}`, "a_20260327.csv", "31 05: no file"},
		{`expect: {schedule: "0 5 * * *", from: 2026-03-28, except: [03-29, 2026-03-30]}`, "", "28 05: no file"},
		{`expect: {schedule: "0 5 * * MON", count: 2}`, "a_20260330.csv a_20260330.csv.gz", "30 05: only 1 of 2 files"},
		{`expect: {schedule: "0 5,17 * * MON"}`, "a_20260330_1.csv", "30 17: only 1 of 2 files"},
		{`expect: {schedule: "0 5 * * MON", each: ["*east.csv", "*west.csv"]}`, "a_20260330east.csv", "30 05: no file like *west.csv"},
		{`expect: {schedule: "0 5 * * *"}, snapshot: true`, "a_20260329.csv", "30 05: no file"},
		{`expect: {schedule: "0 5,11,17 * * MON"}, files: "a_{date}{time}.csv"`, "a_20260330045800.csv a_20260330172000.csv", "30 11: no file"},
		{`expect: {schedule: "0 5 * * *"}, files: "a.csv"`, "a.csv", "30 05: no file"},
	} {
		f := mustCompile(t, c.settings)
		var loads []feed.Past
		for _, name := range slices.Backward(strings.Fields(c.files)) {
			at, err := f.TimeOf(name, monday.Add(-16*time.Hour))
			if err != nil {
				t.Fatal(err)
			}
			loads = append(loads, feed.Past{File: name, SourceTime: at.Unix()})
		}
		var missing []string
		for _, due := range f.Dues(model.Period{From: model.DateOf(monday).AddDays(-3), To: model.DateOf(monday)}) {
			if lacks := f.Lacks(due, loads); lacks != "" {
				missing = append(missing, due.At.Format("02 15: ")+lacks)
			}
		}
		expect(t, c.settings, strings.Join(missing, ", "), c.want)
	}
	next := mustCompile(t, `expect: {schedule: "0 5 1 * *", except: [04-01]}`).NextDue(monday)
	expect(t, "next", next.Format(time.DateTime), "2026-05-01 05:00:00")
}

func TestAFileThatNeverShowsItsDecimalMarkIsHeld(t *testing.T) {
	const held = "held: no number in it shows whether the mark at line 2, count is …set the feed's decimal_mark…"
	for _, c := range []struct{ settings, first, second, want string }{
		{"", "1.500,100", "2,100", held},
		{"", "24.000,100", "6.000,100", "ok"},
		{"", "24.000,100", "n/a,100", "ok"},
		{"", "24.000,100", "2,100", held},
		{"", "1.500,100", "2.5,100", "ok"},
		{"", "1.500,100", "0.125,100", "ok"},
		{"", "1.500,100", `2,"1,200"`, "ok"},
		{"", `1,"1,000"`, "2,100", "ok"},
		{`decimal_mark: "."`, "1.500,100", "2,100", "ok"},
		{`decimal_mark: ","`, "1.500,100", "2,100", "ok"},
	} {
		expect(t, fmt.Sprint(c), judge(t, takings+c.settings, "", "20260330,10,"+c.first, "20260330,10,"+c.second), c.want)
	}
}
