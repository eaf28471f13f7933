package quality_test

import (
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/quality"
)

func TestChecks(t *testing.T) {
	attributes := model.Attributes{{Name: "text", Type: model.TypeText}, {Name: "size", Type: model.TypeNumber}, {Name: "day", Type: model.TypeDate}}
	for _, c := range []struct {
		rule      quality.Rule
		good, bad []string
	}{
		{quality.Rule{Attribute: "text", Required: true}, []string{"x"}, []string{""}},
		{quality.Rule{Attribute: "text", Pattern: `a|b\d`}, []string{"a", "b1"}, []string{"ab1", "b12"}},
		{quality.Rule{Attribute: "text", JAN: true}, []string{"4006381333931", "96385074"}, []string{"4006381333932", "400638133393", "40063813339a1"}},
		{quality.Rule{Attribute: "size", Min: "9", Max: "100"}, []string{"9", "10.5", "100"}, []string{"8.999", "1000", "-50"}},
		{quality.Rule{Attribute: "day", Min: "2026/1/2"}, []string{"2026-01-02"}, []string{"2026-01-01"}},
	} {
		checks, err := quality.Compile([]quality.Rule{c.rule}, attributes)
		if err != nil {
			t.Fatal(err)
		}
		for want, texts := range map[bool][]string{true: c.good, false: c.bad} {
			for _, text := range texts {
				if applies, passes := checks[0].Judge(text, false); !applies || passes != want {
					t.Errorf("%+v on %q: applies %t, passes %t", c.rule, text, applies, passes)
				}
			}
		}
	}
}
