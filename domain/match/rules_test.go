package match

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

var sources = []string{"a", "b", "c"}

func textAttributes(names ...string) (all model.Attributes) {
	for _, name := range names {
		all = append(all, &model.Attribute{Name: name, Type: model.TypeText})
	}
	return all
}

// sourceRecord takes a name such as a1, whose first letter is the source.
func sourceRecord(name string, values map[string]string) *model.SourceRecord {
	r := &model.SourceRecord{Reference: model.Reference{Source: name[:1], Key: name[1:]}}
	for _, attribute := range slices.Sorted(maps.Keys(values)) {
		if values[attribute] != "" {
			r.Values = append(r.Values, model.Value{Attribute: attribute, Text: values[attribute]})
		}
	}
	return r
}

// prepared reads records written as "a1 serial=1 site=x".
func prepared(m *Matcher, lines ...string) (records []*Record) {
	for _, line := range lines {
		words, values := strings.Fields(line), map[string]string{}
		for _, word := range words[1:] {
			attribute, text, _ := strings.Cut(word, "=")
			values[attribute] = text
		}
		records = append(records, m.Prepare(sourceRecord(words[0], values)))
	}
	return records
}

func nameOf(r *Record) string { return r.Key.Source + r.Key.Key }

// describe returns a result's clusters, as "a1+b1", and then its doubts, as "a1?b2 rival".
func describe(records []*Record, result Result) (lines []string) {
	for _, cluster := range result.Clusters {
		var names []string
		for _, i := range cluster {
			names = append(names, nameOf(records[i]))
		}
		lines = append(lines, strings.Join(names, "+"))
	}
	for _, d := range result.Doubts {
		lines = append(lines, fmt.Sprintf("%s?%s %s", nameOf(records[d.A]), nameOf(records[d.B]), d.Cause))
	}
	return lines
}

func compiled(t interface{ Fatal(...any) }, spec Spec, attributes model.Attributes) *Matcher {
	m, err := Compile(spec, attributes, sources)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var machineAttributes = textAttributes("model", "serial", "site", "spot")

func machineRules() Spec {
	return Spec{
		Values:       map[string]Value{"serial": {As: []string{"serial"}}},
		Rules:        []Rule{{Name: "serial", Same: []string{"serial"}}, {Name: "site", Same: []string{"site"}, UnlessDiffer: []string{"serial"}}},
		Never:        []Conflict{{Differ: "model"}, {Differ: "spot", WhenSame: []string{"site"}}},
		OnePerSource: []string{"a", "b"},
		BlockLimit:   4,
	}
}

type scenario struct {
	name      string
	records   []string
	decisions []Decision
	want      string
}

func checkScenarios(t *testing.T, m *Matcher, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			records := prepared(m, s.records...)
			if got := strings.Join(describe(records, m.Cluster(records, nil, s.decisions)), ", "); got != s.want {
				t.Errorf("got %s, want %s", got, s.want)
			}
		})
	}
}

func TestRules(t *testing.T) {
	checkScenarios(t, compiled(t, machineRules(), machineAttributes), []scenario{
		{"normalised values link", []string{"b1 serial=sv-1O", "a1 serial=SV10"}, nil, "a1+b1"},
		{"placeholders do not", []string{"a1 serial=000", "b1 serial=000"}, nil, "a1, b1"},
		{"nor does a value past the limit", []string{"c1 site=x", "c2 site=x", "c3 site=x", "c4 site=x", "c5 site=x"}, nil, "c1, c2, c3, c4, c5"},
		{"a conflict under the first rule is a doubt", []string{"a1 serial=1 model=p", "b1 serial=1 model=q"}, nil, "a1, b1, a1?b1 conflict"},
		{"neighbours are no doubt", []string{"a1 site=x spot=1", "a2 site=x spot=2", "b1 site=x spot=1", "b2 site=x spot=2"}, nil, "a1+b1, a2+b2"},
		{"rivals are doubts", []string{"a1 site=x spot=1", "a2 site=x spot=2", "c1 site=x"}, nil, "a1, a2, c1, a1?c1 rival, a2?c1 rival"},
		{"a decision settles rivals", []string{"a1 site=x spot=1", "a2 site=x spot=2", "c1 site=x"}, []Decision{{0, 2, false}}, "a1, a2+c1"},
		{"a decision outranks conflicts", []string{"a1 model=p", "a2 model=q"}, []Decision{{0, 1, true}}, "a1+a2"},
		{"a refusal leaves no doubt", []string{"a1 serial=1", "b1 serial=1"}, []Decision{{0, 1, false}}, "a1, b1"},
		{"a refusal beats a chain", []string{"c1", "c2", "c3"}, []Decision{{1, 2, true}, {0, 1, true}, {0, 2, false}}, "c1+c2, c3"},
	})
}

func TestExplainRules(t *testing.T) {
	m := compiled(t, machineRules(), machineAttributes)
	r := prepared(m, "a1 serial=s-1 site=x spot=1", "a2 serial=S1 site=x spot=2 model=p")
	got := fmt.Sprint(m.Explain(r[0], r[1]))
	want := "{[{serial serial S1 S1 same 0} {site site x x same 0} {model model  p missing 0} {spot spot 1 2 differs 0}] " +
		"[{serial [serial]} {site [serial site]}] [{a holds each thing once []} {spot differs [site spot]}] <nil>}"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func BenchmarkRules(b *testing.B) {
	m := compiled(b, machineRules(), machineAttributes)
	var all recordSlice
	for i := range 1_000_000 {
		unit := i * 7919 % 333_334
		all = append(all, sourceRecord(fmt.Sprint(sources[i/333_334], unit),
			map[string]string{"serial": fmt.Sprint("SV", unit), "site": fmt.Sprint(unit), "model": "T25", "spot": "1F"}))
	}
	for b.Loop() {
		if got := len(m.Cluster(m.PrepareAll(all), nil, nil).Clusters); got != 333_334 {
			b.Fatal(got, "clusters")
		}
	}
}
