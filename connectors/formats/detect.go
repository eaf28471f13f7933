package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/copybook"
	"github.com/nayose-mdm/nayose/connectors/table"
	"github.com/nayose-mdm/nayose/connectors/unwrap"
)

// Hints are what a person says about a file that has no feed. Each may be blank.
type Hints struct {
	// Format is a key of Spec, and overrides detection.
	Format string
	// Layouts names a copybook, SAP's exports of segments, or a YAML file of fixed_width settings.
	Layouts  []string
	Encoding string
	Recfm    string
	// Settings are key=value, as Spec.Set takes them.
	Settings []string
}

// headSize is how much of a file Detect is shown.
const headSize = 4096

// A File is a file that no feed describes, unwrapped and being read.
type File struct {
	connectors.Reader
	io.Closer
	// Name is that of the data, inside any archive.
	Name string
	Spec Spec
}

// Open detects the format of a file and starts reading all its fields. Errors leave the file's name to the caller.
// Where fixed records fit only between a header and a trailer, which a feed would have to state, those bytes are left
// out, and the first row is a skipped one that says so.
func Open(name string, hints Hints) (*File, error) {
	file, err := open(name, hints)
	margins, found := errors.AsType[*copybook.MarginError](err)
	if !found {
		return file, err
	}
	hints.Settings = append(slices.Clip(hints.Settings), fmt.Sprint("header_bytes=", margins.Header), fmt.Sprint("trailer_bytes=", margins.Trailer))
	if file, err = open(name, hints); err == nil {
		rule := fmt.Sprintf("margins that fit no record (header_bytes: %d, trailer_bytes: %d)", margins.Header, margins.Trailer)
		file.Reader = &prefaced{file.Reader, &connectors.Row{Place: connectors.Place{Unit: "byte", Number: 1}, Skip: rule}}
	}
	return file, err
}

// A prefaced reader gives one row before its own.
type prefaced struct {
	connectors.Reader
	first *connectors.Row
}

func (p *prefaced) Next() (*connectors.Row, error) {
	if first := p.first; first != nil {
		p.first = nil
		return first, nil
	}
	return p.Reader.Next()
}

func open(name string, hints Hints) (_ *File, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	data, innerName, err := unwrap.Open(file, filepath.Base(name))
	if err != nil {
		return nil, err
	}
	in := bufio.NewReaderSize(data, headSize)
	head, err := in.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	spec, err := Detect(innerName, head, hints, os.ReadFile)
	if err != nil {
		return nil, err
	}
	format, err := New(spec, os.ReadFile)
	if err != nil {
		return nil, err
	}
	rows, err := format.Open(in, nil)
	if err != nil {
		return nil, err
	}
	return &File{Reader: rows, Closer: data, Name: innerName, Spec: spec}, nil
}

// Detect picks the Spec for a file from its name, its first bytes and the hints. It never guesses a code page.
func Detect(name string, head []byte, hints Hints, read connectors.ReadFile) (spec Spec, err error) {
	format := hints.Format
	if format == "" {
		if format, err = detectFormat(name, head, hints); err != nil {
			return spec, err
		}
	}
	i := slices.Index(Names(), format)
	if i < 0 {
		return spec, fmt.Errorf("there is no format %q; use one of %s", format, strings.Join(Names(), ", "))
	}
	choice := spec.choices()[i]
	err = choice.merge([]byte("{}"))
	switch {
	case err != nil || len(hints.Layouts) == 0:
	case spec.IDoc != nil:
		spec.IDoc.Layouts = hints.Layouts
	case len(hints.Layouts) > 1:
		err = errors.New("only IDocs take several layouts; give one")
	case spec.FixedWidth != nil:
		var settings []byte
		if settings, err = read(hints.Layouts[0]); err == nil {
			err = choice.merge(settings)
		}
	default:
		err = spec.set("layout", hints.Layouts[0])
	}
	// A hint that only repeats what a format does by itself is no mistake.
	if page, unknown := codepage.Lookup(hints.Encoding); unknown == nil && page.Name() == "UTF-8" && (spec.JSON != nil || spec.XLSX != nil) {
		hints.Encoding = ""
	}
	if spec.Copybook == nil && (strings.EqualFold(hints.Recfm, "text") || strings.EqualFold(hints.Recfm, "F")) {
		hints.Recfm = ""
	}
	if err == nil && hints.Encoding != "" {
		err = spec.set("encoding", hints.Encoding)
	}
	if err == nil && hints.Recfm != "" {
		err = spec.set("recfm", hints.Recfm)
	}
	if err != nil {
		return spec, err
	}
	for _, setting := range hints.Settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return spec, fmt.Errorf("the setting %q has no value; write it as key=value", setting)
		}
		if err := spec.Set(key, value); err != nil {
			return spec, err
		}
	}
	return spec, nil
}

var (
	idocStart = regexp.MustCompile(`^(EDI_DC|<[?!]|<[^\s<>,;]+(\s[^<>]*)?>\s*<)`)
	// The exports of WE60: parser text, XSD and WSDL.
	exportStart = regexp.MustCompile(`^(BEGIN_(RECORD|SEGMENT)_SECTION\b|(<[?!][^>]*>\s*)*<(\w+:)?(schema|definitions)\s)`)
	jsonStart   = regexp.MustCompile(`^(\{\s*["}]|\[\s*[\[\]{"])`)
)

func detectFormat(name string, head []byte, hints Hints) (string, error) {
	_, text, _, err := table.OpenText(bytes.NewReader(head), headSize)
	if err != nil {
		return "", err
	}
	text = bytes.TrimSpace(text)
	layout := ""
	if len(hints.Layouts) > 0 {
		layout = hints.Layouts[0]
	}
	switch {
	case exportStart.Match(text) || unwrap.HasExtension(name, ".cpy", ".cbl"):
		return "", errors.New("it is a layout, not data; name the data file, and give this one with --layout")
	case idocStart.Match(text) && !unwrap.HasExtension(name, ".xls", ".xlsx") || unwrap.HasExtension(layout, ".xsd", ".wsdl", ".h"):
		return "idoc", nil
	case unwrap.HasExtension(layout, ".yaml", ".yml"):
		return "fixed_width", nil
	case layout != "":
		return "copybook", nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0")) ||
		unwrap.HasExtension(name, ".xlsx", ".xlsm") || unwrap.HasExtension(name, ".xls") && bytes.HasPrefix(text, []byte("<")):
		return "xlsx", nil
	case unwrap.HasExtension(name, ".json", ".jsonl", ".ndjson") || jsonStart.Match(text):
		return "json", nil
	case unwrap.HasExtension(name, ".xml", ".idoc"):
		return "idoc", nil
	case unwrap.HasExtension(name, ".csv", ".tsv") || hints.Recfm == "" && (len(hints.Settings) > 0 || isSeparated(text, hints)):
		return "delimited", nil
	}
	return "", errors.New("its format cannot be told; give a copybook or a YAML file of fixed-width fields with --layout, or name the format with --format")
}

// isSeparated reports whether text has a separator and none of the control bytes of binary records. In EBCDIC, those
// that are ASCII's separators are other characters.
func isSeparated(text []byte, hints Hints) bool {
	if page, err := codepage.Lookup(hints.Encoding); err == nil && page.EBCDIC() {
		return false
	}
	isControl := func(b byte) bool { return b < ' ' && !strings.ContainsRune("\t\r\n\x1A", rune(b)) }
	return bytes.ContainsAny(text, ",;\t|") && !slices.ContainsFunc(text, isControl)
}
