package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Bundle is a configuration file with the files that it names, as a hub stores it.
type Bundle struct {
	Name  string            `json:"name"`
	YAML  []byte            `json:"yaml"`
	Files map[string][]byte `json:"files"`
}

// Load reads a configuration file. The names in it are relative to its folder.
func Load(path string) (*Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, func(name string) ([]byte, error) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(path), name)
		}
		return os.ReadFile(name)
	})
}

// Open compiles a stored configuration. It leaves out the checks that only a new one must pass, so that a hub always opens.
func (b Bundle) Open() (*Config, error) {
	return parse(b.Name, b.YAML, false, func(name string) ([]byte, error) {
		if text, ok := b.Files[name]; ok {
			return text, nil
		}
		return nil, fmt.Errorf("the stored configuration lacks %s", name)
	})
}

// Parse compiles a configuration's text. An error names the file and the line.
func Parse(name string, text []byte, read func(name string) ([]byte, error)) (*Config, error) {
	return parse(name, text, true, read)
}

func parse(name string, text []byte, isNew bool, read func(name string) ([]byte, error)) (*Config, error) {
	c := &Config{Bundle: Bundle{filepath.Base(name), text, map[string][]byte{}}}
	doc, err := decode(name, text, &c.Spec)
	if err == nil && isNew {
		err = checkOneDocument(name, text)
	}
	if err != nil {
		return nil, err
	}
	err = c.compile(doc, func(file string) ([]byte, error) {
		content, err := read(file)
		c.Bundle.Files[file] = content
		return content, err
	})
	if err == nil && isNew {
		err = c.checkNewTargets()
	}
	var located *model.SpecError
	if errors.As(err, &located) {
		_, line := doc.find(located.Path...)
		return nil, fmt.Errorf("%s line %d, %w", name, line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

var (
	unknownKey = regexp.MustCompile(`field (\S+) not found in type \S+`)
	wrongShape = regexp.MustCompile("cannot unmarshal !!(\\w+)( `.*`)? into (\\S+)")
)

// decode reads YAML strictly.
func decode[T any](name string, text []byte, into *T) (document, error) {
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if err == nil {
		err = yaml.Unmarshal(text, &root)
	}
	var wrong *yaml.TypeError
	switch {
	case errors.Is(err, io.EOF):
		return document{}, fmt.Errorf("%s is empty", name)
	case errors.As(err, &wrong):
		problems := make([]error, len(wrong.Errors))
		for i, problem := range wrong.Errors {
			problem = unknownKey.ReplaceAllString(problem, `there is no setting "$1" here`)
			problems[i] = errors.New(name + " " + wrongShape.ReplaceAllStringFunc(problem, describeShape))
		}
		return document{}, errors.Join(problems...)
	case err != nil:
		return document{}, fmt.Errorf("%s %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return document{root.Content[0]}, nil
}

// checkOneDocument refuses settings that follow a line of dashes or dots, which YAML keeps apart from those before it.
func checkOneDocument(name string, text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for first := true; ; first = false {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
		case !first && node.Content[0].ShortTag() != "!!null":
			return fmt.Errorf("%s line %d: this starts a second YAML document, whose settings would not count; remove the ---", name, node.Line)
		}
	}
}

func describeShape(problem string) string {
	m := wrongShape.FindStringSubmatch(problem)
	found := map[string]string{"map": "a block of settings", "seq": "a list"}[m[1]]
	if found == "" {
		found = "the value" + m[2]
	}
	switch wanted := m[3]; {
	case strings.HasPrefix(wanted, "[]"):
		return found + " stands where a list in brackets belongs"
	case wanted == "bool":
		return found + " stands where true or false belongs"
	case strings.HasPrefix(wanted, "int"), strings.HasPrefix(wanted, "float"):
		return found + " stands where a number belongs"
	case wanted == "string":
		return found + " stands where text belongs"
	}
	return found + " has the wrong shape for this setting"
}

// A document knows the lines and the order of a file's keys.
type document struct{ root *yaml.Node }

// find returns the node at a path, or nil, and the line of as much of the path as exists.
func (d document) find(path ...string) (*yaml.Node, int) {
	node, line := d.root, d.root.Line
	for _, key := range path {
		var next *yaml.Node
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == key {
				next, line = node.Content[i+1], child.Line
			} else if node.Kind == yaml.SequenceNode && strconv.Itoa(i) == key {
				next, line = child, child.Line
			}
		}
		if next == nil {
			return nil, line
		}
		if node = next; node.Alias != nil {
			node = node.Alias
		}
	}
	return node, line
}
