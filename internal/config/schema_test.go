package config_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/testenv"
)

// asJSON returns YAML as an editor checks it: every key is text.
func asJSON(text []byte) (any, error) {
	var root yaml.Node
	var quoteKeys func(*yaml.Node)
	quoteKeys = func(node *yaml.Node) {
		for i, child := range node.Content {
			if quoteKeys(child); node.Kind == yaml.MappingNode && i%2 == 0 {
				child.Tag = "!!str"
			}
		}
	}
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	quoteKeys(&root)
	var value any
	if err := root.Decode(&value); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
}

func TestSchemaAgreesWithTheHub(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(testenv.Root("docs/nayose.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		value, err := asJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	example, err := os.ReadFile(testenv.Root("examples/vending/nayose.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(example), base} {
		if err := validate(text); err != nil {
			t.Errorf("%v; if a setting is new, run go generate ./internal/config", err)
		}
	}
	for _, c := range [][2]string{
		{"snapshot: true", "snapshots: true"}, {"snapshot: true", "snapshot: daily"}, {"type: money", "type: yen"},
		{"{field: size,", "{fields: size,"}, {"    key: id\n", ""}, {"files: a.dat", "files: {a: b}"},
	} {
		text := edited(t, c[0], c[1])
		if _, err := parse(text); err == nil || validate(text) == nil {
			t.Errorf("%q: the hub says %v, and the schema %v", c, err, validate(text))
		}
	}
}
