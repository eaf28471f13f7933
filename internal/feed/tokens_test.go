package feed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/secret"
)

// tokenSource returns a source that tokenises, and a replacer that writes the token of each text as <text>.
func tokenSource(t *testing.T, settings string, texts ...string) (*source, *strings.Replacer) {
	t.Helper()
	key, err := secret.New(strings.Repeat("s", secret.MinLength))
	if err != nil {
		t.Fatal(err)
	}
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, key.Token(text), "<"+text+">")
	}
	s := newSource(t, settings)
	s.Feed = s.Keyed(key)
	return s, strings.NewReplacer(pairs...)
}

func TestTokensFollowTheMappingsOtherSteps(t *testing.T) {
	for _, c := range []struct{ mapping, a, b, want string }{
		{"name: {field: a, tokenise: key}", "００７.0", "", "1 name=<7>"},
		{"name: {field: a, tokenise: key}", "000", "", "1"},
		{"name: {field: a, tokenise: code}", "０９０-1234", "", "1 name=<901234>"},
		{"name: {field: a, tokenise: code, blank: none}", "none", "", "1"},
		{"name: {field: a, tokenise: code}", "4.5E+12", "", "line 2, a: …encrypted…"},
		{"parent: {field: [a, b], pad: [2, 3], join: '-', tokenise: key}", "7", "1", "1 parent=erp:<07-001>"},
		{"parent: {field: a, tokenise: key}", "07-001", "", "1 parent=erp:<07-001>"},
		{"tags: {field: a, split: ;, tokenise: code}", "90-1234;0901234;-", "", "1 tags=<901234>"},
		{"parts: {field: a, split: ;, source: host, tokenise: key}", "7;007", "", "1 parts=host:<7>"},
	} {
		s, tokens := tokenSource(t, "map: {"+c.mapping+"}", "7", "901234", "07-001")
		expect(t, c.mapping, tokens.Replace(s.load(1, fmt.Sprintf("id,a,b\n1,%s,%s\n", c.a, c.b)).String()), c.want)
	}
}

func TestDeltasKeepAndClearTokens(t *testing.T) {
	const settings = `format: {idoc: {type: MATMAS}}, key: {field: E1MARAM.MATNR, tokenise: key},
		map: {name: {field: "E1MAKTM[J].MAKTX", tokenise: key}, parent: {field: [E1MARAM.BISMT, E1MARAM.MATKL], tokenise: key}}`
	for delta, want := range map[string]string{
		"BISMT=/ MATKL=/": "<7> name=<tea> parent=erp:<AB>",
		"BISMT=/ MATKL=/ E1MAKTM SPRAS=J MAKTX=/ .": "<7> name=<tea> parent=erp:<AB>",
		"E1MAKTM SPRAS=J MAKTX=milk .":              "<7> name=<milk>",
		"E1MAKTM MSGFN=003 SPRAS=J MAKTX=tea .":     "<7>",
		"BISMT=C MATKL=/":                           "<7> name=<tea> parent=erp:<AB> | …encrypted…",
	} {
		s, tokens := tokenSource(t, settings, "7", "tea", "milk", "AB")
		s.load(2, idoc(2, 2, "MATNR=007 "+delta)).load(1, idoc(1, 1, "MATNR=7 BISMT=A MATKL=B E1MAKTM SPRAS=J MAKTX=tea ."))
		expect(t, delta, tokens.Replace(s.String()), want)
	}
}

func TestTokenisingMistakes(t *testing.T) {
	for settings, cause := range map[string]string{
		"key: {field: id, tokenise: code}":                                              "key.tokenise: a key is tokenised as key",
		"key: {field: id, tokenise: key}, map: {name: id}":                              "the field id is tokenised, but",
		"key: {field: id, tokenise: key}, retire_when: [{field: id, is: x}]":            "the field id is tokenised, but",
		"map: {name: {field: a, tokenise: true}}":                                       `map.name.tokenise: there is no normaliser "true"`,
		"map: {price: {field: a, tokenise: key}}":                                       "map.price.tokenise: a token is text",
		"map: {name: {value: a, tokenise: key}}":                                        "map.name.tokenise: a constant",
		"map: {parent: {field: a, tokenise: code}}":                                     "map.parent.tokenise: a reference",
		"movement: stock, date: d, kind: {field: k, tokenise: key}, map: {quantity: q}": "kind.tokenise: a kind",
	} {
		_, err := compile(settings)
		expect(t, settings, outcome(nil, err), "refused: "+cause+"…")
	}
	expect(t, "no secret", newSource(t, "key: {field: id, tokenise: key}").load(1, "id\n1\n").String(), "refused: …needs the hub's secret…")
}
