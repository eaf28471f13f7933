package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"
)

const preamble = `# Configuration reference

<!-- Generated from the Go types by "go generate ./internal/config". Edit their comments, not this page. -->

Every setting; those in **bold** are required. [Configuration](configuration.md) is the guide, and
[nayose.schema.json](nayose.schema.json) gives editors the same.
`

var markdown = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`)

// A page has a table for each block of settings, in the order in which the file nests them.
type page struct {
	bytes.Buffer
	definitions jsonschema.Definitions
	// mentioned has the blocks that the table in hand names.
	mentioned []string
	written   map[string]bool
}

func referencePage(root *jsonschema.Schema) ([]byte, error) {
	p := &page{definitions: root.Definitions, written: map[string]bool{}}
	p.WriteString(preamble)
	err := p.block(path.Base(root.Ref))
	return p.Bytes(), err
}

func (p *page) block(name string) error {
	if p.written[name] {
		return nil
	}
	definition := p.definitions[name]
	p.written[name], p.mentioned = true, nil
	fmt.Fprintf(p, "\n## %s\n\n%s\n\n| Setting | Type | Meaning |\n|---|---|---|\n", name, markdown.Replace(definition.Description))
	for key, property := range definition.Properties.FromOldest() {
		if property.Description == "" {
			return fmt.Errorf("the setting %s of %s has no comment", key, name)
		}
		setting := "`" + key + "`"
		if slices.Contains(definition.Required, key) {
			setting = "**" + setting + "**"
		}
		fmt.Fprintf(p, "| %s | %s | %s |\n", setting, p.typeOf(property), markdown.Replace(property.Description))
	}
	for _, other := range p.mentioned {
		if err := p.block(other); err != nil {
			return err
		}
	}
	return nil
}

func (p *page) typeOf(s *jsonschema.Schema) string {
	switch name := path.Base(s.Ref); {
	case name == "List":
		return "text or list"
	case s.Ref != "" && p.definitions[name].Properties == nil:
		return p.typeOf(p.definitions[name])
	case s.Ref != "":
		p.mentioned = append(p.mentioned, name)
		return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
	case s.Items != nil:
		return "list of " + p.typeOf(s.Items)
	case s.AdditionalProperties != nil:
		return "name → " + p.typeOf(s.AdditionalProperties)
	}
	return cmp.Or(map[string]string{"string": "text", "integer": "whole number", "boolean": "true or false"}[s.Type], s.Type)
}
