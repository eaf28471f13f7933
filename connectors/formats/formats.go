// Package formats lists every format. A new one is a field of Spec and a line in Spec.choices.
package formats

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/copybook"
	"github.com/nayose-mdm/nayose/connectors/delimited"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth"
	"github.com/nayose-mdm/nayose/connectors/idoc"
	"github.com/nayose-mdm/nayose/connectors/jsonrows"
	"github.com/nayose-mdm/nayose/connectors/messages"
	"github.com/nayose-mdm/nayose/connectors/xlsx"
)

// Spec says how a feed's files are written. Give exactly one format; one that needs no settings is written as
// "delimited: {}".
type Spec struct {
	// IDoc reads SAP IDocs, as XML or as flat files.
	IDoc *idoc.Spec `yaml:"idoc,omitempty"`
	// Copybook reads mainframe records that a COBOL copybook describes.
	Copybook *copybook.Spec `yaml:"copybook,omitempty"`
	// FixedWidth reads text whose fields have fixed widths.
	FixedWidth *fixedwidth.Spec `yaml:"fixed_width,omitempty"`
	// Delimited reads CSV, TSV and other separated values.
	Delimited *delimited.Spec `yaml:"delimited,omitempty"`
	// XLSX reads one sheet of an Excel workbook.
	XLSX *xlsx.Spec `yaml:"xlsx,omitempty"`
	// JSON reads JSON and JSON Lines.
	JSON *jsonrows.Spec `yaml:"json,omitempty"`
	// Kafka reads the messages that a pull has taken from a topic.
	Kafka *messages.Spec `yaml:"kafka,omitempty"`
}

func (s *Spec) choices() []choice {
	return []choice{
		offer("idoc", &s.IDoc, idoc.New),
		offer("copybook", &s.Copybook, copybook.New),
		offer("fixed_width", &s.FixedWidth, fixedwidth.New),
		offer("delimited", &s.Delimited, delimited.New),
		offer("xlsx", &s.XLSX, xlsx.New),
		offer("json", &s.JSON, jsonrows.New),
		offer("kafka", &s.Kafka, messages.New),
	}
}

// A choice is one field of a Spec.
type choice struct {
	key   string
	given bool
	build func(connectors.ReadFile) (connectors.Format, error)
	// merge adds the settings in a YAML mapping to the field.
	merge func(settings []byte) error
}

func offer[S any](key string, field **S, build func(S, connectors.ReadFile) (connectors.Format, error)) choice {
	return choice{
		key:   key,
		given: *field != nil,
		build: func(read connectors.ReadFile) (connectors.Format, error) { return build(**field, read) },
		merge: func(settings []byte) error {
			decoder := yaml.NewDecoder(bytes.NewReader(settings))
			decoder.KnownFields(true)
			return explain(key, decoder.Decode(field))
		},
	}
}

var unknownField = regexp.MustCompile(`field (.*) not found in type`)

func explain(format string, err error) error {
	if err == nil {
		return nil
	}
	if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("the format %s has no setting %s", format, match[1])
	}
	return fmt.Errorf("%s: %w", format, err)
}

// Names returns the formats' keys.
func Names() []string {
	var keys []string
	for _, c := range new(Spec).choices() {
		keys = append(keys, c.key)
	}
	return keys
}

func (s *Spec) chosen() (choice, error) {
	var given []string
	var last choice
	for _, c := range s.choices() {
		if c.given {
			given, last = append(given, c.key), c
		}
	}
	switch len(given) {
	case 0:
		return last, fmt.Errorf(`no format is given; give one of %s, as in "delimited: {}"`, strings.Join(Names(), ", "))
	case 1:
		return last, nil
	}
	return last, fmt.Errorf("the formats %s are given together; keep one", strings.Join(given, " and "))
}

// New returns the one format that spec gives.
func New(spec Spec, read connectors.ReadFile) (connectors.Format, error) {
	c, err := spec.chosen()
	if err != nil {
		return nil, err
	}
	format, err := c.build(read)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.key, err)
	}
	return format, nil
}

// Set changes one setting of the format that s gives. A value that starts with [ or { is a list or mapping in YAML;
// any other is taken as it stands.
func (s *Spec) Set(key, value string) error {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{") {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(value), &document); err != nil {
			return fmt.Errorf("the setting %s: %w", key, err)
		}
		node = document.Content[0]
	}
	return s.set(key, node)
}

func (s *Spec) set(key string, value any) error {
	c, err := s.chosen()
	if err != nil {
		return err
	}
	settings, err := yaml.Marshal(map[string]any{key: value})
	if err != nil {
		return err
	}
	return c.merge(settings)
}
