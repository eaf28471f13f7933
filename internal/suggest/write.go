package suggest

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A page is YAML written a line at a time, so that any line can be a comment. Its first error is final.
type page struct {
	strings.Builder
	err error
}

// line writes a setting, or a block's start if its value is nil, with any comment after it.
func (p *page) line(depth int, key string, value any, comment string) {
	text := strings.Repeat("  ", depth) + key + ":"
	if value != nil {
		var node yaml.Node
		p.err = cmp.Or(p.err, node.Encode(value))
		flow, err := yaml.Marshal(shorten(&node, key))
		text, p.err = text+" "+strings.TrimSpace(string(flow)), cmp.Or(p.err, err)
	}
	if comment != "" {
		text += " # " + oneLine(comment)
	}
	p.WriteString(text + "\n")
}

func (p *page) comment(depth int, text string) {
	p.WriteString(strings.Repeat("  ", depth) + "# " + oneLine(text) + "\n")
}

// oneLine keeps a file's text from ending the comment that quotes it.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// shorten puts the node under a key on one line, in the short forms of mappings and lists.
func shorten(node *yaml.Node, key string) *yaml.Node {
	if node.Kind == yaml.ScalarNode {
		if node.Value != oneLine(node.Value) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	}
	node.Style = yaml.FlowStyle
	for i, child := range node.Content {
		under := ""
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			under = node.Content[i-1].Value
		}
		node.Content[i] = shorten(child, under)
	}
	switch {
	case node.Kind == yaml.SequenceNode && len(node.Content) == 1 && slices.Contains([]string{"files", "field", "through", "blank", "is"}, key):
		return node.Content[0]
	case node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[0].Value == "field" && node.Content[1].Kind == yaml.ScalarNode:
		return node.Content[1]
	}
	return node
}

func (d *draft) write(w io.Writer) error {
	var p page
	if d.known.Zone == nil {
		p.comment(0, fmt.Sprintf("Suggested from %s (rows: %d). Save it as nayose.yaml, check what the comments say, and run", filepath.Base(d.path), d.records))
		p.comment(0, "  nayose load --config nayose.yaml --dry-run FILE")
		p.line(0, "time_zone", d.zone(), "check: that of the business")
	} else {
		p.comment(0, fmt.Sprintf("Suggested from %s (rows: %d). Add each entry to its block in %s.", filepath.Base(d.path), d.records, d.known.Bundle.Name))
	}
	if !slices.Contains(d.known.Sources, d.spec.Source) {
		p.line(0, "\nsources", nil, "")
		p.line(1, d.spec.Source, "The system that sends these files.", "rename it, here and in the feed")
	}
	if d.entity == nil {
		p.line(0, "\nentities", nil, "")
		p.line(1, d.spec.Entity, nil, "each source record is its own golden record until this has match rules")
		p.line(2, "attributes", nil, "")
		for _, e := range d.entries {
			p.line(3, e.attribute.Name, e.attribute, e.check)
		}
	}
	d.writeFeed(&p)
	if p.err != nil {
		return p.err
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (d *draft) writeFeed(p *page) {
	p.line(0, "\nfeeds", nil, "")
	p.line(1, d.name, nil, "")
	for _, check := range d.checks {
		p.comment(2, check)
	}
	p.line(2, "source", d.spec.Source, "")
	p.line(2, "entity", d.spec.Entity, "rows that are events, such as sales, need movement, date and kind instead")
	p.line(2, "files", d.spec.Files, "")
	p.line(2, "format", d.spec.Format, "")
	if d.spec.Control != nil {
		p.line(2, "control", d.spec.Control, "")
	}
	if d.spec.DecimalMark != "" {
		p.line(2, "decimal_mark", d.spec.DecimalMark, "")
	}
	if d.spec.DateOrder != "" {
		p.line(2, "date_order", d.spec.DateOrder, "")
	}
	if d.spec.Format.IDoc == nil {
		p.line(2, "# snapshot", true, "if each file is complete, so that a record which it omits is retired")
	}
	p.line(2, "key", d.spec.Key, d.keyCheck)
	if d.spec.ValidFrom != nil {
		p.line(2, "valid_from", d.spec.ValidFrom, "if keys are reused; if it is one record whose values change on this day, make it dated_from")
	}
	if d.spec.RetireWhen != nil {
		p.line(2, "retire_when", d.spec.RetireWhen, "")
	}
	p.line(2, "map", nil, "")
	for _, e := range d.entries {
		if e.off == "" {
			p.line(3, e.attribute.Name, e.mapping, "")
		} else {
			p.line(3, "# "+e.attribute.Name, e.mapping, e.off)
		}
	}
}

// zone guesses from the sample's language.
func (d *draft) zone() string {
	isJapanese := func(text string) bool {
		return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Han) })
	}
	if slices.ContainsFunc(d.columns, func(c *column) bool { return isJapanese(c.name) || slices.ContainsFunc(c.filled, isJapanese) }) {
		return "Asia/Tokyo"
	}
	return "UTC"
}
