package match

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

// machineScores links on a serial, or on a site and a spot; a site alone is a doubt.
func machineScores() *Scored {
	return &Scored{
		Prior: Prior{-10, -10}, Link: 0.5, Review: 0.1,
		Neighbours: []Prior{{-12, -12}},
		Blocks:     []Blocking{{Same: []string{"site"}}, {Part: "serial"}},
		Fields: []Field{
			{Name: "serial", Kind: compare.Code, Weights: Weights{Same: 15, Similar: []float64{-6, -6, -6, -2, 5, 12}}},
			{Name: "site", Kind: compare.Name, Weights: Weights{Same: 8, Similar: []float64{-2, -2}}, Neighbours: []Weights{{Same: 8}}},
			{Name: "spot", Kind: compare.Name, Weights: Weights{Same: 2.5, Similar: []float64{-9}}},
			{Name: "both", From: "model", With: []string{"spot"}, Kind: compare.Models, Weights: Weights{Same: 3}, Neighbours: []Weights{{Same: 5}}},
		},
	}
}

func TestScores(t *testing.T) {
	m := compiled(t, Spec{Scored: machineScores(), OnePerSource: []string{"a", "b"}}, machineAttributes)
	checkScenarios(t, m, []scenario{
		{"swapped digits link", []string{"a1 serial=AB123456", "b1 serial=AB123465"}, nil, "a1+b1"},
		{"the next serial does not", []string{"a1 serial=AB123456", "b1 serial=AB123457"}, nil, "a1, b1"},
		{"a middling score is a doubt", []string{"a1 site=x", "b1 site=x"}, nil, "a1, b1, a1?b1 score"},
		{"a clear winner takes all", []string{"a1 site=x spot=p", "a2 site=x spot=p serial=1", "b1 site=x spot=p serial=1"}, nil, "a1, a2+b1"},
		{"a tie is doubted", []string{"a1 serial=1 site=x", "a2 serial=1 site=y", "b1 serial=1"}, nil,
			"a1, a2, b1, a1?b1 rival, a2?b1 rival"},
		{"so is a sure link that is forbidden", []string{"a1 serial=1 site=x", "a2 serial=1 site=x"}, nil, "a1, a2, a1?a2 conflict"},
		{"enough to add a record", []string{"c1 site=x spot=p", "c2 site=x spot=p", "c3 site=x spot=p"}, []Decision{{0, 1, true}}, "c1+c2+c3"},
		{"is too little to join groups", []string{"c1 site=x spot=p", "c2 site=x spot=p", "c3 site=x spot=p", "c4 site=x spot=p"},
			[]Decision{{0, 1, true}, {2, 3, true}}, "c1+c2, c3+c4, c1?c3 score"},
		{"a vague record makes no chain", []string{"c1 site=x spot=p serial=AAAA1", "c2 site=x spot=p", "c3 site=x spot=p serial=ZZ9ZZ"}, nil, "c1+c2, c3"},
		{"a refusal holds", []string{"a1 serial=1", "b1 serial=1"}, []Decision{{0, 1, false}}, "a1, b1"},
	})
}

func TestMistakesInScoredAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Scored){
		"scored: review and link":                       func(s *Scored) { s.Review = 0.9 },
		"scored.prior: a weight":                        func(s *Scored) { s.Prior.Within = math.NaN() },
		"scored.neighbours: there may be":               func(s *Scored) { s.Neighbours = make([]Prior, 4) },
		`scored.fields.0.kind: there is no kind "x"`:    func(s *Scored) { s.Fields[0].Kind = "x" },
		`scored.fields.0: there is no attribute "x"`:    func(s *Scored) { s.Fields[0].From = "x" },
		`scored.fields.3.with: there is no attribute`:   func(s *Scored) { s.Fields[3].With = []string{"x"} },
		"scored.fields.1: another field is called":      func(s *Scored) { s.Fields[1].Name = "serial" },
		"scored.fields.1: it has weights for 1 kinds":   func(s *Scored) { s.Neighbours = nil },
		"scored.fields.1.neighbours.0: a weight":        func(s *Scored) { s.Fields[1].Neighbours[0].Same = 1e9 },
		"scored.fields.0.terms: the kind code":          func(s *Scored) { s.Fields[0].Terms = &compare.Frequencies{} },
		"scored.fields.0.values: records must":          func(s *Scored) { s.Fields[0].Values = &compare.Frequencies{} },
		"scored.blocks.0: a block needs":                func(s *Scored) { s.Blocks[0] = Blocking{} },
		`scored.blocks.1: there is no field "x"`:        func(s *Scored) { s.Blocks[1].Part = "x" },
		"scored.blocks.1: the kind of serial has no pa": func(s *Scored) { s.Fields[0].Kind = compare.Date },
	} {
		scored := machineScores()
		spoil(scored)
		if _, err := Compile(Spec{Scored: scored}, machineAttributes, sources); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A world is a few records, drawn from so few values that they collide in every way.
type world struct {
	*Matcher
	records   []*Record
	decisions []Decision
}

func drawWorld(t *rapid.T) world {
	spec := machineRules()
	spec.BlockLimit = rapid.IntRange(3, 12).Draw(t, "limit")
	spec.Rules = spec.Rules[:rapid.IntRange(0, 2).Draw(t, "rules")]
	spec.Never = spec.Never[:rapid.IntRange(0, 2).Draw(t, "conflicts")]
	spec.OnePerSource = spec.OnePerSource[:rapid.IntRange(0, 2).Draw(t, "singles")]
	if len(spec.Rules) == 0 || rapid.Bool().Draw(t, "scored") {
		spec.Scored = machineScores()
	}
	w := world{Matcher: compiled(t, spec, machineAttributes)}
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "value") }
	for i := range rapid.IntRange(8, 40).Draw(t, "records") {
		w.records = append(w.records, w.Prepare(sourceRecord(fmt.Sprint(pick(sources...), i), map[string]string{
			"serial": pick("", "", "AB1234", "AB1243", "AB1235", "CD9876", "CD987", "EF5550", "GH1"),
			"site":   pick("", "w", "x", "y", "z", "v"), "spot": pick("", "p", "q"), "model": pick("", "", "T25X", "K30X"),
		})))
	}
	position := rapid.IntRange(0, len(w.records)-1)
	for range rapid.IntRange(0, 4).Draw(t, "decisions") {
		w.decisions = append(w.decisions, Decision{position.Draw(t, "a"), position.Draw(t, "b"), rapid.Bool().Draw(t, "same")})
	}
	return w
}

// part clusters the records at some positions, under the decisions among them.
func (w world) part(positions []int, oversized map[Block]bool) []string {
	var records []*Record
	for _, i := range positions {
		records = append(records, w.records[i])
	}
	var decisions []Decision
	for _, d := range slices.Backward(w.decisions) {
		if a := slices.Index(positions, d.A); a >= 0 {
			decisions = append(decisions, Decision{slices.Index(positions, d.B), a, d.Same})
		}
	}
	return w.describe(records, w.Cluster(records, oversized, decisions))
}

func (world) describe(records []*Record, result Result) []string {
	lines := describe(records, result)
	for i, d := range result.Doubts {
		lines[len(result.Clusters)+i] += fmt.Sprint(" ", d.Probability)
	}
	return lines
}

func (w world) whole() []string { return w.describe(w.records, w.Cluster(w.records, nil, w.decisions)) }

func check(t *testing.T, property func(*rapid.T, world)) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			property(t, drawWorld(t))
		}
	})
}

func TestOrderDoesNotMatter(t *testing.T) {
	check(t, func(t *rapid.T, w world) {
		order := rapid.Permutation(mapped(len(w.records), 100, func(i int) int { return i })).Draw(t, "order")
		if got, want := w.part(order, nil), w.whole(); !slices.Equal(got, want) {
			t.Fatalf("shuffled: %v\nin order: %v", got, want)
		}
	})
}

func TestLinkedRecordsClusterAloneAsAmongAll(t *testing.T) {
	check(t, func(t *rapid.T, w world) {
		sizes, oversized := map[Block]int{}, map[Block]bool{}
		for _, r := range w.records {
			for _, block := range r.Blocks {
				sizes[block]++
				oversized[block] = sizes[block] > w.BlockLimit()
			}
		}
		touches := func(i, j int) bool {
			a, b := w.records[i], w.records[j]
			return slices.ContainsFunc(w.decisions, func(d Decision) bool { return d.A == i && d.B == j || d.A == j && d.B == i }) ||
				slices.ContainsFunc(a.Blocks, func(block Block) bool { return !oversized[block] && slices.Contains(b.Blocks, block) }) && w.Linked(a, b)
		}
		var got []string
		seen := make([]bool, len(w.records))
		for first := range w.records {
			if seen[first] {
				continue
			}
			set := []int{first}
			seen[first] = true
			for n := 0; n < len(set); n++ {
				for j := range w.records {
					if !seen[j] && touches(set[n], j) {
						set, seen[j] = append(set, j), true
					}
				}
			}
			got = append(got, w.part(set, oversized)...)
		}
		want := w.whole()
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("apart:    %v\ntogether: %v", got, want)
		}
	})
}

func TestConstraintsHoldAndDoubtsAreOpen(t *testing.T) {
	check(t, func(t *rapid.T, w world) {
		refusals := slices.DeleteFunc(w.decisions, func(d Decision) bool { return d.Same || d.A == d.B })
		result := w.Cluster(w.records, nil, refusals)
		cluster := make([]int32, len(w.records))
		for n, members := range result.Clusters {
			for k, i := range members {
				cluster[i] = int32(n)
				if slices.ContainsFunc(members[:k], func(j int) bool { return w.apart(w.records[i], w.records[j]) }) {
					t.Fatalf("%v holds a conflict", members)
				}
			}
		}
		closed := map[link]bool{}
		for _, d := range refusals {
			if closed[newLink(cluster[d.A], cluster[d.B])] = true; cluster[d.A] == cluster[d.B] {
				t.Fatalf("%v was overruled", d)
			}
		}
		for _, d := range result.Doubts {
			clusters := newLink(cluster[d.A], cluster[d.B])
			if closed[clusters] || clusters.a == clusters.b {
				t.Fatalf("%v is settled or repeated", d)
			}
			closed[clusters] = true
		}
	})
}

func TestExplanationsAddUp(t *testing.T) {
	check(t, func(t *rapid.T, w world) {
		a, b := w.records[0], w.records[1]
		e := w.Explain(a, b)
		if w.scorer == nil {
			return
		}
		total := e.Score.Prior + e.Score.Pooled[0].Weight
		for _, f := range e.Fields {
			total += f.Weight
		}
		if want := w.scorer.score(b, a); weightOf(total) != want || weightOf(e.Score.Weight) != want {
			t.Fatalf("%+v %+v does not add up to %v", e.Fields, e.Score, want.bits())
		}
		if got := fmt.Sprint(e.Score.Attributes); got != "[model serial site spot]" {
			t.Fatalf("the attributes are %s", got)
		}
	})
}
