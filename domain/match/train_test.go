package match

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/domain/model"
)

var personAttributes = textAttributes("born", "first", "last", "street")

// people returns records of invented people, with typing errors, and which person each is. A household shares its
// surname and street.
func people(households, mostInHousehold, mostCopies int) (records []*model.SourceRecord, truth []int) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(syllables int) (text string) {
		for range syllables {
			text += string("bdghklmnprstvw"[random.IntN(14)]) + string("aeiou"[random.IntN(5)])
		}
		return text
	}
	typed := func(text string) string {
		switch i := random.IntN(len(text)); random.IntN(20) {
		case 0:
			return ""
		case 1, 2:
			return text[:i] + text[i+1:]
		}
		return text
	}
	person := 0
	for range households {
		last, street := word(3), fmt.Sprint(1+random.IntN(200), " ", word(3), " road")
		for range 1 + random.IntN(mostInHousehold) {
			first, born := word(3), fmt.Sprintf("%d-%02d-%02d", 1930+random.IntN(70), 1+random.IntN(12), 1+random.IntN(28))
			person++
			for range 1 + random.IntN(mostCopies) {
				values := map[string]string{"first": typed(first), "last": typed(last), "born": typed(born), "street": typed(street)}
				records, truth = append(records, sourceRecord(fmt.Sprint("c", len(records)), values)), append(truth, person)
			}
		}
	}
	return records, truth
}

func trained(t *testing.T, records []*model.SourceRecord, labels []Decision) *Scored {
	t.Helper()
	scored, err := Train(Spec{}, personAttributes, records, labels)
	if err != nil {
		t.Fatal(err)
	}
	return scored
}

// mistakes counts the pairs that a model wrongly joins or leaves apart, and the true pairs.
func mistakes(t *testing.T, scored *Scored, records []*model.SourceRecord, truth []int) (wrong, pairs int) {
	m := compiled(t, Spec{Scored: scored}, personAttributes)
	sizes := map[int]int{}
	for _, person := range truth {
		pairs += sizes[person]
		sizes[person]++
	}
	wrong = pairs
	for _, members := range m.Cluster(m.PrepareAll(recordSlice(records)), nil, nil).Clusters {
		for k, i := range members {
			for _, j := range members[:k] {
				if truth[i] == truth[j] {
					wrong--
				} else {
					wrong++
				}
			}
		}
	}
	return wrong, pairs
}

func TestTrainingNeedsNoLabels(t *testing.T) {
	for _, c := range []struct {
		name                     string
		households, size, copies int
	}{{"strangers", 800, 1, 4}, {"households", 600, 4, 3}, {"no duplicates", 1500, 1, 1}} {
		t.Run(c.name, func(t *testing.T) {
			records, truth := people(c.households, c.size, c.copies)
			if wrong, pairs := mistakes(t, trained(t, records, nil), records, truth); wrong > pairs/15 {
				t.Errorf("%d pairs are wrong, of %d", wrong, pairs)
			}
		})
	}
}

// With one record of each person, nothing but a steward can tell a household from one person typed badly.
func TestDecisionsTeach(t *testing.T) {
	records, truth := people(600, 3, 1)
	untaught := trained(t, records, nil)
	m := compiled(t, Spec{Scored: untaught}, personAttributes)
	var labels []Decision
	for _, members := range m.Cluster(m.PrepareAll(recordSlice(records)), nil, nil).Clusters {
		if len(members) > 1 && len(labels) < 30 {
			labels = append(labels, Decision{members[0], members[1], false})
		}
	}
	before, _ := mistakes(t, untaught, records, truth)
	after, _ := mistakes(t, trained(t, records, labels), records, truth)
	if before < 2*len(labels) || after > before/4 {
		t.Errorf("%d wrong pairs became %d", before, after)
	}
}

func TestModelIsTheSameInAnyOrderAndThroughYAML(t *testing.T) {
	records, _ := people(300, 3, 3)
	want := trained(t, records, []Decision{{0, 5, false}})
	slices.Reverse(records)
	text, err := yaml.Marshal(trained(t, records, []Decision{{len(records) - 6, len(records) - 1, false}}))
	if err != nil {
		t.Fatal(err)
	}
	var got *Scored
	if err := yaml.Unmarshal(text, &got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestTrainingKeepsDeclaredFields(t *testing.T) {
	records, _ := people(200, 1, 3)
	declared := &Scored{Link: 0.9, Review: 0.2, Fields: []Field{{Name: "given", From: "first", Kind: "name"}, {Name: "born", Kind: "code"}}}
	got, err := Train(Spec{Scored: declared}, personAttributes, records, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Fields) != 2 || got.Fields[1].Kind != "code" || got.Fields[0].Weights.Same <= 0 || got.Link != 0.9 || declared.Fields[0].Values != nil {
		t.Errorf("%+v gave %+v", declared, got)
	}
}

func TestFewRecordsGiveAValidModel(t *testing.T) {
	records, _ := people(6, 1, 2)
	if _, err := Train(Spec{}, personAttributes, records[:1], nil); !errors.Is(err, ErrNothingToLearn) {
		t.Errorf("one record gave %v", err)
	}
	for n := 2; n <= len(records); n++ {
		compiled(t, Spec{Scored: trained(t, records[:n], nil)}, personAttributes)
	}
}
