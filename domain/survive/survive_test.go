package survive_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
)

var (
	attributes = model.Attributes{
		{Name: "address", Type: model.TypeText}, {Name: "cost", Type: model.TypeMoney, Dated: true},
		{Name: "spot", Type: model.TypeText}, {Name: "tags", Type: model.TypeList},
	}
	sources = []string{"a", "b", "c"}
)

// record takes values as "attribute=text", in the order of their names, with an optional "@from".
func record(source string, changed int64, values ...string) *model.SourceRecord {
	r := &model.SourceRecord{Reference: model.Reference{Source: source, Key: "1"}}
	for _, written := range values {
		written, from, _ := strings.Cut(written, "@")
		name, text, _ := strings.Cut(written, "=")
		day, _ := model.ParseDate(from)
		r.Values = append(r.Values, model.Value{Attribute: name, From: day, Text: strings.ReplaceAll(text, "|", model.ListSeparator), Changed: changed})
	}
	return r
}

func with(r *model.SourceRecord, change func(*model.SourceRecord)) *model.SourceRecord {
	change(r)
	return r
}

func TestWinners(t *testing.T) {
	three := []*model.SourceRecord{record("a", 1, "address=x"), record("b", 3, "address=yy", "spot=2F", "tags=q|r"), record("c", 2, "address=yy", "tags=p|q")}
	retired := func(r *model.SourceRecord) { r.Retired = 20260301 }
	pinned := with(record("a", 1, "address=x", "cost=5"), func(r *model.SourceRecord) {
		r.Pins = []model.Pin{{Attribute: "address", Text: "old", Act: 1}, {Attribute: "address", Text: "new", Act: 2},
			{Attribute: "cost", During: model.Period{From: 20260201, To: 20260228}, Act: 3}}
	})
	rule := func(by survive.Strategy, names ...string) survive.Rule {
		return survive.Rule{By: by, Attributes: names, Together: len(names) > 1}
	}
	for _, c := range []struct {
		name, attribute, hidden, want string
		rule                          survive.Rule
		members                       []*model.SourceRecord
	}{
		{"priority", "address", "", " x a", survive.Rule{}, three},
		{"priority passes over a blank", "spot", "", " 2F b", survive.Rule{}, three},
		{"an order of its own", "address", "", " yy c", survive.Rule{Attributes: []string{"address"}, Sources: []string{"c"}}, three},
		{"newest", "address", "", " yy b", rule(survive.Newest, "address"), three},
		{"frequent", "address", "", " yy b", rule(survive.Frequent, "address"), three},
		{"longest", "address", "", " yy b", rule(survive.Longest, "address"), three},
		{"union", "tags", "", " p|q|r b", rule(survive.Union, "tags"), three},
		{"a group borrows nothing", "spot", "", "", rule(survive.Priority, "address", "spot"), three},
		{"a hidden source has no vote", "address", "b", " x a", rule(survive.Frequent, "address"), three},
		{"a hidden source is in no union", "tags", "b", " p|q c", rule(survive.Union, "tags"), three},
		{"a retired record yields", "address", "", " y b", survive.Rule{}, []*model.SourceRecord{with(record("a", 1, "address=x"), retired), record("b", 1, "address=y")}},
		{"and leaves nothing behind", "spot", "", "", survive.Rule{}, []*model.SourceRecord{with(record("a", 1, "spot=x"), retired), record("b", 1, "address=y")}},
		{"unless it is the last", "spot", "", " x a", survive.Rule{}, []*model.SourceRecord{with(record("a", 1, "spot=x"), retired)}},
		{"dated values win day by day", "cost", "", " 7 b, 2026-01-01 5 a, 2026-02-01 7 b, 2026-02-10 6 a, 2026-03-01 7 b", survive.Rule{},
			[]*model.SourceRecord{with(record("a", 1, "cost=5@2026-01-01", "cost=@2026-02-01", "cost=6@2026-02-10"), retired), record("b", 1, "cost=7")}},
		{"a key's period picks among one source's records", "cost", "", " 1 a, 2026-03-15 2 a", survive.Rule{}, []*model.SourceRecord{
			with(record("a", 1, "cost=1"), func(r *model.SourceRecord) { r.Valid.To = 20260314 }),
			with(record("a", 1, "cost=2"), func(r *model.SourceRecord) { r.Valid.From = 20260315 })}},
		{"the newest pin", "address", "", " new steward", survive.Rule{}, []*model.SourceRecord{pinned}},
		{"a hidden pin", "address", "steward", " x a", survive.Rule{}, []*model.SourceRecord{pinned}},
		{"cleared for a month", "cost", "", " 5 a, 2026-02-01  steward, 2026-03-01 5 a", survive.Rule{}, []*model.SourceRecord{pinned}},
	} {
		rules, err := survive.Compile(survive.Spec{Sources: sources, Rules: []survive.Rule{c.rule}}, attributes, sources)
		if err != nil {
			t.Fatal(err)
		}
		backward := slices.Clone(c.members)
		slices.Reverse(backward)
		for _, members := range [][]*model.SourceRecord{c.members, backward} {
			var got []string
			for _, choice := range rules.Timeline(members, attributes.Index(c.attribute), func(_ int, source string) bool { return source != c.hidden }) {
				got = append(got, fmt.Sprint(choice.From, " ", strings.ReplaceAll(choice.Text, model.ListSeparator, "|"), " ", choice.Source()))
			}
			if got := strings.Join(got, ", "); got != c.want {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}
