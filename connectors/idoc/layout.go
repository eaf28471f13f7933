package idoc

import (
	"bytes"
	_ "embed"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The fixed parts of a flat file, in positions.
const (
	controlType   = "EDI_DC40"
	controlLength = 524
	headerLength  = 63
	dataLength    = 1000
	recordLength  = headerLength + dataLength
)

// A layout is what is known of one segment type, which may be as little as its name.
type layout struct {
	typ string
	// definition is the name, with its version, that flat files give to records of exactly these columns.
	definition string
	columns    []column
	// parents are the types that the segment may stand under, with "" for the top level.
	parents []string
	key     []string
	// rank orders siblings as their definitions do.
	rank int
}

// A column is a field's place in a segment's data.
type column struct {
	name       string
	start, end int
}

func (l *layout) length() int {
	if len(l.columns) == 0 {
		return 0
	}
	return l.columns[len(l.columns)-1].end
}

func (l *layout) appendColumn(name string, length int) {
	l.columns = append(l.columns, column{name, l.length(), l.length() + length})
}

func (l *layout) has(field string) bool {
	return slices.ContainsFunc(l.columns, func(c column) bool { return c.name == field })
}

// A catalogue holds the layouts of a format. It does not change once New has returned.
type catalogue struct {
	types map[string]*layout
	// definitions finds a type by the name of a definition, with and without its version.
	definitions map[string]*layout
}

// builtin has a paragraph for each segment type: the type, its parent, its definition and its key, with "-" for none,
// and then NAME:LENGTH for each field.
//
//go:embed builtin.txt
var builtin string

func builtinCatalogue() *catalogue {
	c := &catalogue{types: map[string]*layout{}, definitions: map[string]*layout{}}
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(builtin, "\r", ""), "\n\n") {
		words := strings.Fields(paragraph)
		l := &layout{typ: words[0], parents: []string{strings.Trim(words[1], "-")}, definition: strings.Trim(words[2], "-")}
		for _, word := range words[4:] {
			name, size, _ := strings.Cut(word, ":")
			length, _ := strconv.Atoi(size)
			l.appendColumn(name, length)
		}
		c.add(l)
		if words[3] != "-" {
			c.types[l.typ].key = strings.Split(words[3], ",")
		}
	}
	return c
}

func (c *catalogue) declare(typ string) *layout {
	if c.types[typ] == nil {
		c.types[typ] = &layout{typ: typ, rank: len(c.types)}
	}
	return c.types[typ]
}

// add merges a layout into the catalogue. A later version of a segment only appends fields, so columns that are a
// prefix of the known ones change nothing; any others replace them.
func (c *catalogue) add(l *layout) {
	known := c.declare(l.typ)
	if len(l.columns) > len(known.columns) || !slices.Equal(l.columns, known.columns[:len(l.columns)]) {
		known.columns, known.definition = l.columns, l.definition
	}
	for _, parent := range l.parents {
		if !slices.Contains(known.parents, parent) {
			known.parents = append(known.parents, parent)
		}
	}
	if l.definition != "" {
		c.definitions[l.definition] = known
		c.definitions[withoutVersion(l.definition)] = known
	}
}

// load adds the segments of an export from WE60.
func (c *catalogue) load(export []byte) error {
	text, _, err := withoutMark(bytes.NewReader(export))
	if err == nil {
		export, err = io.ReadAll(text)
	}
	if err != nil {
		return err
	}
	// Only descriptions hold anything but ASCII, in whichever code page the SAP user logged on with.
	export = trim(bytes.ToValidUTF8(export, []byte("?")))
	parse := parseParserText
	if bytes.HasPrefix(export, []byte("<")) {
		parse = parseSchema
	} else if !bytes.Contains(export, []byte("BEGIN_SEGMENT")) {
		parse = parseCHeader
	}
	layouts, err := parse(export)
	if err != nil {
		return err
	}
	layouts = slices.DeleteFunc(layouts, func(l *layout) bool { return strings.HasPrefix(l.typ, "EDI_D") })
	if len(layouts) == 0 {
		return errors.New("it defines no IDoc segment; export the IDoc type from WE60 as parser text or as an XML schema")
	}
	for _, l := range layouts {
		c.add(l)
	}
	return nil
}

func isControl(name string) bool { return strings.HasPrefix(name, "EDI_DC") }

// ofType returns the layout of a segment type, known or not.
func (c *catalogue) ofType(typ string) *layout {
	if l := c.types[typ]; l != nil {
		return l
	}
	return &layout{typ: typ}
}

// ofDefinition returns the layout for a name such as E2MARAM009. Stems end in digits too (E2EDK01005 is E1EDK01), so
// the name is looked up before its last three digits are taken for a version.
func (c *catalogue) ofDefinition(name string) *layout {
	stem := withoutVersion(name)
	for _, l := range []*layout{
		c.types[name], c.definitions[name], c.types[asType(name)], c.types[asType(stem)], c.definitions[stem],
	} {
		if l != nil {
			return l
		}
	}
	if series(name) == '1' {
		return &layout{typ: name}
	}
	return &layout{typ: asType(stem)}
}

func withoutVersion(name string) string {
	if len(name) > 3 && len(name)-len(strings.TrimRight(name, digits)) >= 3 {
		return name[:len(name)-3]
	}
	return name
}

// series returns the digit that tells a type (E1, Z1, /NS/E1) from a definition (E2, Z2), or 0 for other names.
func series(name string) byte {
	name = name[strings.LastIndexByte(name, '/')+1:]
	if len(name) > 2 && strings.IndexByte("EYZ", name[0]) >= 0 && isDigit(name[1]) {
		return name[1]
	}
	return 0
}

func asType(definition string) string {
	if series(definition) != '2' {
		return definition
	}
	at := strings.LastIndexByte(definition, '/') + 2
	return definition[:at] + "1" + definition[at+1:]
}
