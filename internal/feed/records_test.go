package feed_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A source keeps what a hub keeps of one feed's loads.
type source struct {
	*feed.Feed
	corrections feed.Corrections
	// keys has each record's key at its ID.
	keys    []model.RecordKey
	changes map[model.RecordKey][]feed.Change
	claims  []*feed.Claim
	// problems are the refusals and the quarantined rows.
	problems []string
	last     *feed.Reading
}

func newSource(t *testing.T, settings string) *source {
	t.Helper()
	return &source{Feed: mustCompile(t, settings), changes: map[model.RecordKey][]feed.Change{}}
}

func (s *source) id(key model.RecordKey) uint32 {
	if !slices.Contains(s.keys, key) {
		s.keys = append(s.keys, key)
	}
	return uint32(slices.Index(s.keys, key))
}

// load takes a file of a day in March 2026.
func (s *source) load(day int, text string) *source {
	return s.loadNamed(fmt.Sprintf("a_202603%02d.csv", day), text)
}

func (s *source) loadNamed(name, text string) *source {
	at, err := s.TimeOf(name, time.Time{})
	if err == nil {
		s.last, err = s.ReadRecords(strings.NewReader(text), name, s.corrections)
	}
	if err != nil {
		s.problems = append(s.problems, "refused: "+err.Error())
		return s
	}
	claim := &feed.Claim{
		Load: model.LoadID(len(s.claims) + 1), Feed: s.Name, Serial: int64(len(s.claims) + 1), Moment: feed.Moment{Time: at.Unix()},
		Asserted: roaring.New(), Repeated: roaring.New(), Complete: s.Snapshot && !s.last.Partial, Scopes: s.last.Scopes,
	}
	for _, entry := range s.last.Entries {
		change := feed.Change{Load: claim.Load, Feed: s.Name, Serial: claim.Serial, Moment: claim.Moment, Body: entry.Body}
		if change.Row = entry.Row; entry.Time != 0 {
			change.Time, change.Sequence = entry.Time, entry.Sequence
		}
		claim.Asserted.Add(s.id(entry.Key))
		if before := claim.Precedent(s.changes[entry.Key]); entry.Time == 0 && before != nil && before.Body == entry.Body {
			claim.Repeated.Add(s.id(entry.Key))
		} else {
			s.changes[entry.Key] = append(s.changes[entry.Key], change)
		}
	}
	for _, key := range s.last.Present {
		claim.Asserted.Add(s.id(key))
	}
	for _, q := range s.last.Quarantined {
		s.problems = append(s.problems, q.Place+", "+q.Cause)
	}
	s.claims = append(s.claims, claim)
	return s
}

// String folds each record, and lists the problems after them.
func (s *source) String() string {
	history := feed.NewHistory(map[string]*feed.Feed{s.Name: s.Feed}, s.claims)
	var all []string
	for _, key := range slices.SortedFunc(slices.Values(s.keys), model.RecordKey.Compare) {
		record, err := history.Fold(model.RecordID(s.id(key)), key, s.changes[key])
		if err != nil {
			return err.Error()
		}
		if record != nil {
			all = append(all, describe(record))
		}
	}
	return strings.Join(append(all, s.problems...), " | ")
}

func describe(record *model.SourceRecord) string {
	text := record.Key
	if record.Valid != (model.Period{}) {
		text += fmt.Sprintf("[%s..%s]", record.Valid.From, record.Valid.To)
	}
	for _, value := range record.Values {
		if text += " " + value.Attribute + "=" + strings.ReplaceAll(value.Text, model.ListSeparator, "+"); value.From != 0 {
			text += "@" + value.From.String()[5:]
		}
	}
	if record.Retired != 0 {
		text += " retired@" + record.Retired.String()[5:]
	}
	return text
}

func TestMappings(t *testing.T) {
	for _, c := range []struct{ mapping, a, b, want string }{
		{"name: a", "緑茶", "", "1 name=緑茶"},
		{"name: a", "", "", "1"},
		{"name: a", "4.59999E+12", "", "line 2, a: …rounded…"},
		{"name: {value: x}", "", "", "1 name=x"},
		{"name: {field: [a, b], pad: [3, 2], join: '-'}", "７", "1.0", "1 name=007-01"},
		{"name: {field: [a, b], join: '-'}", "", "", "1"},
		{"name: {field: a, pad: [8]}", "4.599.999.666.848", "", "line 2, a: …thousands separators…"},
		{"name: {field: [a, b], expr: 'upper(fields[1]) + value'}", "x", "y", "1 name=Yxy"},
		{"name: {field: a, expr: 'fields[1]'}", "x", "", "line 2, a: …out of range…"},
		{"name: {field: a, trim_suffix: 営業所}", "品川 営業所", "", "1 name=品川"},
		{"name: {field: a, blank: ['-', n/a]}", "n/a", "", "1"},
		{"name: {field: a, blank: '-', default: H, through: temperatures}", "-", "", "1 name=hot"},
		{"name: {field: a, through: temperatures}", "１", "", "1 name=cold"},
		{"name: {field: a, through: temperatures}", "H/01", "", `line 2, a: "H/01" is not in the value map temperatures…`},
		{"hot: {field: a, through: [temperatures, is_hot]}", "ｈ", "", "1 hot=true"},
		{"tags: {field: a, split: 、}", "b、 a、b", "", "1 tags=a+b"},
		{"tags: {field: [a, b]}", "y", "x", "1 tags=x+y"},
		{"place: {field: [a, b]}", "35.60", "139,7", "1 place=35.6,139.7"},
		{"place: {field: [a, b]}", "35.6", "", "line 2, a+b: …longitude…"},
		{"parent: {field: a, pad: [4]}", "12", "", "1 parent=erp:0012"},
		{"parent: {field: [a, b], join: '-', source: host}", "1", "2", "1 parent=host:1-2"},
		{"parent: {field: [a, b], join: '-'}", "000", "0", "1"},
		{"parent: a", "1\x002", "", "line 2, a: …zero byte"},
		{"since: a", "R8.3.1", "", "1 since=2026-03-01"},
		{"since: a", "1/3/2026", "", "line 2, a: …date_order"},
		{"price: a", "1,200-", "", "1 price=-1200"},
		{"price: a", "0.125", "", "line 2, a: 0.125 has more than 2 decimal places…"},
		{"size: {field: a, units: millilitres}", "１．５Ｌ", "", "1 size=1500"},
		{"size: {field: a, units: millilitres}", "500", "", "1 size=500"},
		{"size: {field: a, units: millilitres}", "12oz", "", "line 2, a: the unit of…"},
		{"size: {field: a, units: millilitres}", "1,500ml", "", "line 2, a: …decimal_mark"},
		{"size: {field: a, times: {field: b, through: millilitres}}", "0.35", "L", "1 size=350"},
		{"size: {field: a, times: b}", "2", "", "line 2, b: it is blank, and size needs it"},
		{"size: {field: a, per: {field: b, default: 1}}", "24", "", "1 size=24"},
		{"size: {field: a, per: b}", "1", "3", "line 2, a: 1 divided by 3 is not exact…"},
	} {
		text := "id\ta\tb\n1\t" + c.a + "\t" + c.b + "\n"
		expect(t, c.mapping+" on "+text, newSource(t, "map: {"+c.mapping+"}").load(1, text).String(), c.want)
	}
}

func TestOneFile(t *testing.T) {
	for _, c := range []struct{ settings, text, want string }{
		{"key: {field: id, pad: [4]}", "id\n7\n\"1,234\"\nＡ１\n", "1234 | 0007 | A1"},
		{"map: {name: a}", "id,a\n,x\n5E+12,y\n", "line 2, id: the key is blank | line 3, id: …rounded…"},
		{"map: {name: a}", "id,a\n1,x\n1,x\n1,y\n", "1 name=x | line 4, the key 1 is also at line 2…"},
		{"map: {name: a}", "id,b\n1,x\n", "refused: …"},
		{"map: {name: a}", "id,a\n1,\x95\x69\n2,\x95\x69\n3,\x95\x69\n4,x\n", "refused: 3 of 4 rows…another code page…"},
		{"map: {name: a}", "PK\x03\x04", "refused: it is a workbook…"},
		{"skip_when: [{field: a, is: [test, '7']}]", "id,a\n1,TEST\n2,007\n3,x\n", "3"},
		{"require: [{field: a, is_not: USD}]", "id,a\n1,usd\n2,JPY\n", `2 | line 2, a: "usd" fails the rule that a is none of ["USD"]`},
		{"retire_when: [{field: a, is: X}]", "id,a\n1,x\n2,\n", "1 retired@03-01 | 2"},
		{"date_order: month_first, map: {since: a}", "id,a\n1,1/3/2026\n", "1 since=2026-01-03"},
		{"valid_from: a, valid_to: b", "id,a,b\n1,20200101,20241231\n1,20250101,99991231\n2,20250101,20240101\n",
			"1[2020-01-01..2024-12-31] | 1[2025-01-01..] | line 4, b: the key ends on 2024-01-01…"},
		{"time: t, sequence: n, map: {name: a}", "id,t,n,a\n1,2026/3/1 9:00,2,new\n1,2026/3/1 9:00,1,old\n1,2026/3/1 8:00,3,older\n2,,1.5,x\n",
			"1 name=new | line 5, n: the sequence 1.5 is not a whole number"},

		{"map: {size: a}", "id;a\n1;6.000\n2;2.5\n", "1 size=6 | 2 size=2.5"},
		{"map: {size: a}", "id;a\n1;6,000\n2;2,5\n", "2 size=2.5 | line 2, a: …decimal_mark"},
		{"decimal_mark: ',', map: {size: a}", "id;a\n1;1.500\n2;6,000\n3;2,5\n", "1 size=1500 | 2 size=6 | 3 size=2.5"},
		{"map: {size: a}", "id;a\n1;1.500\n2;2,5\n", `refused: "2,5" (line 3, a) has another decimal mark…"1.500" (line 2, a)…`},
		{"map: {size: a, price: b}", "id;a;b\n1;2,5;\n2;;68,000\n", `refused: "2,5" (line 2, a)…"68,000" (line 3, b)…`},
		{"decimal_mark: ., map: {size: {field: a, units: millilitres}}", "id;a\n1;1,500L\n2;0,5L\n", "refused: …another decimal mark…"},
		{"decimal_mark: ',', map: {size: a}", "id;a\n1;6.000\n2;2.5\n", "refused: …another decimal mark…"},
		{"decimal_mark: ',', format: {json: {}}, map: {size: a}", `{"id":1,"a":1.234} {"id":2,"a":"1.234"} {"id":3,"a":2.5}`, "1 size=1.234 | 2 size=1234 | 3 size=2.5"},
	} {
		expect(t, c.settings+" on "+c.text, newSource(t, c.settings).load(1, c.text).String(), c.want)
	}
}

// expectInAnyOrder loads files, which are of successive days, in every order.
func expectInAnyOrder(t *testing.T, settings, want string, files ...string) {
	t.Helper()
	var arrange func(order []int)
	arrange = func(order []int) {
		for i := range files {
			if !slices.Contains(order, i) {
				arrange(append(slices.Clip(order), i))
			}
		}
		if len(order) == len(files) {
			s := newSource(t, settings)
			for _, i := range order {
				s.load(i+1, files[i])
			}
			expect(t, fmt.Sprintf("%s on %q in the order %v", settings, files, order), s.String(), want)
		}
	}
	arrange(nil)
}

func TestSeveralFiles(t *testing.T) {
	const snapshot, scoped, prices = "snapshot: true, map: {size: a}", "snapshot: true, scope: a", "dated_from: a, map: {cost: b}"
	for _, c := range []struct {
		settings string
		files    []string
		want     string
	}{
		{"map: {name: a}", []string{"1,x,\n2,y,", "1,,"}, "1 | 2 name=y"},
		{"map: {name: a}", []string{"1,x,", "1,y,", "1,x,"}, "1 name=x"},
		{"map: {name: a}", []string{"007,x,", "7,y,"}, "7 name=y"},
		{"map: {cost: a}", []string{"1,10,", "1,10,", "1,12,", "1,,"}, "1 cost=10 cost=12@03-03 cost=@03-04"},
		{"retire_when: [{field: a, is: X}]", []string{"1,X,\n2,X,", "1,X,x\n2,,"}, "1 retired@03-01 | 2"},

		{snapshot, []string{"1,1,\n2,2,", "1,1,", "1,1,"}, "1 size=1 | 2 size=2 retired@03-02"},
		{snapshot, []string{"1,1,\n2,2,", "1,1,", "1,1,\n2,2,"}, "1 size=1 | 2 size=2"},
		{snapshot, []string{"1,1,\n2,2,", "2,x,"}, "1 size=1 retired@03-02 | 2 size=2 | line 2, a: …"},
		{snapshot, []string{"1,1,\n2,2,", "1,1,\n,2,"}, "1 size=1 | 2 size=2 | line 3, id: the key is blank"},
		{scoped, []string{"1,east,\n2,east,\n3,north,", "1,EAST,"}, "1 | 2 retired@03-02 | 3"},
		{scoped, []string{"1,east,\n2,east,", "2,north,", "1,east,"}, "1 | 2"},
		{scoped, []string{"1,east,", ""}, "1"},

		{prices, []string{"1,20260401,12\n1,20260101,10", "1,20260401,13"}, "1 cost=10@01-01 cost=13@04-01"},
		{prices + ", snapshot: true", []string{"1,20260401,12\n1,20260101,10", "1,20260101,10"}, "1 cost=10@01-01"},
		{prices, []string{"1,20260101,10\n1,2026-01-01,11\n1,,12"}, "1 cost=10@01-01 | line 3, the key 1 is also at line 2… | line 4, a: the date is blank"},
	} {
		for i := range c.files {
			c.files[i] = "id,a,b\n" + c.files[i] + "\n"
		}
		expectInAnyOrder(t, c.settings, c.want, c.files...)
	}
}

func TestScopeInTheName(t *testing.T) {
	s := newSource(t, `snapshot: true, files: "{scope}_{date}.csv"`).
		loadNamed("east_20260301.csv", "id\n1\n2\n").loadNamed("north_20260301.csv", "id\n3\n").loadNamed("East_20260302.csv", "id\n1\n")
	expect(t, "three files", s.String(), "1 | 2 retired@03-02 | 3")
	_, err := s.ReadRecords(strings.NewReader("id\n"), "all.csv", nil)
	expect(t, "all.csv", outcome(nil, err), "refused: the name does not give the snapshot's scope…")
}

func TestUndoneLoadsSayNothing(t *testing.T) {
	s := newSource(t, "snapshot: true, map: {name: a}").load(1, "id,a\n1,x\n2,x\n").load(2, "id,a\n1,y\n3,y\n").load(3, "id,a\n1,y\n2,x\n")
	s.claims[1].Undone = true
	expect(t, "a change that a later load repeats", s.String(), "1 name=y | 2 name=x")
}

func TestCorrectionsAnswerOnlyTheirOwnFault(t *testing.T) {
	const settings = "map: {size: a}"
	faults := newSource(t, settings).load(1, "id,a\n1,ten\n2,ten\n").last.Quarantined
	s := newSource(t, settings)
	s.corrections = feed.Corrections{faults[0].Signature: {Fields: map[string]string{"a": "10"}}, faults[1].Signature: {Discard: true}}
	expect(t, "the same faults", s.load(2, "id,a\n3,ten\n2,ten\n001,ten\n").String(), "001 size=10 | line 2, …")
	if account := s.last.Account; account.Rows != 3 || account.Skipped != 1 || len(account.Corrected) != 2 {
		t.Errorf("the account is %+v", account)
	}
	expect(t, "another fault", s.load(3, "id,a\n1,six\n").String(), `001 size=10 | … | line 2, a: "six" is not a number`)
}

func TestPreviewOfRecords(t *testing.T) {
	s := newSource(t, "dated_from: a, map: {cost: b}").load(1, "id,a,b\n1,20260101,10\n1,20260401,12\n2,20260101,9\n")
	preview := s.NewPreview(1)
	err := preview.AddRecords(s.last.Entries)
	expect(t, "one row", outcome(fmt.Sprint(preview.Columns, preview.Rows), err), "[key cost] [[1 10 from 2026-01-01; 12 from 2026-04-01]]")
}

// Each file takes minutes if a row's cost grows with the rows before it.
func TestManyScopesAndManyDaysAreReadInLinearTime(t *testing.T) {
	const rows = 300_000
	first := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	for settings, row := range map[string]func(i int) string{
		"snapshot: true, scope: by":          func(i int) string { return fmt.Sprintf("%d,s%06[1]d,1\n", i+1) },
		"dated_from: by, map: {cost: value}": func(i int) string { return "1," + first.AddDate(0, 0, i).Format(time.DateOnly) + ",1\n" },
	} {
		file := []byte("id,by,value\n")
		for i := range rows {
			file = append(file, row(i)...)
		}
		began := time.Now()
		reading, err := mustCompile(t, settings).ReadRecords(bytes.NewReader(file), "a_20260101.csv", nil)
		if err != nil || len(reading.Scopes) != rows && reading.Entries[0].Rows != rows || time.Since(began) > 45*time.Second {
			t.Errorf("%s takes %s, and gives %v", settings, time.Since(began), err)
		}
	}
}
