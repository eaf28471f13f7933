// Package idoc reads SAP IDocs of any type, as XML or as flat files, into one row each.
package idoc

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// Spec says how to read SAP IDocs. One feed takes both XML and flat files.
type Spec struct {
	// Type refuses a file that holds an IDoc of any other basic type, extension or message type. MATMAS takes MATMAS05
	// and every other version; MATMAS05 takes that version alone.
	Type string `yaml:"type,omitempty"`
	// Layouts are segment definitions exported from transaction WE60: parser text, XSD, WSDL or a C header. Flat files
	// need them for every segment that the feed reads, except those of MATMAS and DEBMAS, which are built in.
	Layouts []string `yaml:"layouts,omitempty"`
	// Encoding is the code page of flat files, and of XML that declares none, such as CP932. The default is UTF-8.
	Encoding string `yaml:"encoding,omitempty"`
	// Offsets is what the field lengths of a flat file count: characters (a Unicode SAP system) or bytes (a non-Unicode
	// one). Left out, it is told from where each file's fields start. A file that contradicts it is refused.
	Offsets string `yaml:"offsets,omitempty"`
	// Keys gives the key fields of segment types that repeat, as in Z1PRICE: [VKORG, DATAB], so that a delta finds the
	// segment that it changes. The keys of MATMAS and DEBMAS are built in; naming one of their types replaces its key.
	Keys map[string][]string `yaml:"keys,omitempty"`
}

// Limits on one IDoc.
const (
	maxBytes    = 64 << 20
	maxSegments = 250_000
	maxDepth    = 64
	maxFields   = 1000
	maxPath     = 500
)

type format struct {
	spec    Spec
	page    *codepage.Page
	layouts *catalogue
	// last is what was last wanted. A feed asks for the same of each of a thousand pushes a second.
	last atomic.Pointer[wants]
}

var utf8Page, _ = codepage.Lookup("UTF-8")

// New returns the format that spec describes.
func New(spec Spec, read connectors.ReadFile) (connectors.Format, error) {
	page, err := lookupPage(spec.Encoding)
	if err != nil {
		return nil, err
	}
	if spec.Offsets != "" && spec.Offsets != inBytes.String() && spec.Offsets != inCharacters.String() {
		return nil, fmt.Errorf("offsets is %q; use characters or bytes", spec.Offsets)
	}
	layouts := builtinCatalogue()
	for _, name := range spec.Layouts {
		export, err := read(name)
		if err != nil {
			return nil, err
		}
		if err := layouts.load(export); err != nil {
			return nil, fmt.Errorf("layout %s: %w", name, err)
		}
	}
	for typ, key := range spec.Keys {
		layouts.declare(typ).key = key
	}
	return &format{spec: spec, page: page, layouts: layouts}, nil
}

func lookupPage(name string) (*codepage.Page, error) {
	// UTF-16 becomes UTF-8 by its byte-order mark, and .NET declares it on files that it saves as UTF-8.
	if strings.HasPrefix(strings.ToUpper(name), "UTF-16") {
		return utf8Page, nil
	}
	page, err := codepage.Lookup(name)
	if err == nil && page.EBCDIC() {
		return nil, fmt.Errorf("IDocs in %s cannot be read; have the file port write UTF-8", page.Name())
	}
	return page, err
}

const byteOrderMark = "\uFEFF"

// withoutMark returns the text that follows a byte-order mark as UTF-8, and reports whether there was a mark.
func withoutMark(in io.Reader) (io.Reader, bool, error) {
	text := bufio.NewReaderSize(in, 16)
	head, err := text.Peek(len(byteOrderMark))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, false, err
	case string(head) == byteOrderMark:
		_, err = text.Discard(len(head))
		return text, true, err
	case bytes.HasPrefix(head, []byte{0xFF, 0xFE}), bytes.HasPrefix(head, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Reader(text), true, nil
	}
	return text, false, nil
}

func (f *format) Open(in io.Reader, want []string) (connectors.Reader, error) {
	wanted := f.last.Load()
	if wanted == nil || !slices.Equal(wanted.names, want) {
		parsed, err := parseWants(want, f.layouts)
		if err != nil {
			return nil, err
		}
		wanted = &parsed
		f.last.Store(wanted)
	}
	in, marked, err := withoutMark(in)
	if err != nil {
		return nil, err
	}
	page := f.page
	if marked {
		page = utf8Page
	}
	r := &reader{format: f, in: &window{source: in}, doc: newDocument(f.layouts, *wanted)}
	first, err := r.in.skipSpace()
	switch {
	case err != nil:
		return nil, err
	case len(first) == 0:
		r.err = io.EOF
	case first[0] == '<':
		r.parser = newXMLParser(r.in, r.doc, page, marked)
	default:
		if err := wanted.checkLayouts(f.layouts); err != nil {
			return nil, err
		}
		r.parser = newFlatParser(r.in, r.doc, page, f.spec.Offsets)
	}
	return r, nil
}

// A parser reads one of the two forms into a document.
type parser interface {
	// parse reads the next IDoc and leaves its bytes marked in the window. It returns io.EOF after the last.
	parse() error
	// place says where the parser stands: "line 7".
	place() string
}

type reader struct {
	*format
	in     *window
	parser parser
	doc    *document
	row    connectors.Row
	err    error
}

func (r *reader) Next() (*connectors.Row, error) {
	if r.err != nil {
		return nil, r.err
	}
	r.row.Place = connectors.Place{Unit: "IDoc", Number: r.row.Place.Number + 1}
	r.doc.reset()
	err := r.parser.parse()
	if err == nil {
		err = r.checkType()
	}
	if err == nil {
		err = r.doc.fill(&r.row)
	}
	switch {
	case err == nil:
		r.row.Raw, r.row.Address = r.in.marked(), r.doc.address(r.row.Address)
		return &r.row, nil
	case errors.Is(err, io.EOF):
		r.err = io.EOF
	default:
		r.err = fmt.Errorf("%s, %s: %w", r.row.Place, r.parser.place(), err)
	}
	return nil, r.err
}

func (r *reader) AppendJSON(dst []byte) []byte { return r.doc.appendJSON(dst) }

func (r *reader) checkType() error {
	if types := r.doc.types(); r.spec.Type != "" && !isType(types, r.spec.Type) {
		return fmt.Errorf("the IDoc is of type %q (message %q), not %s; does the file belong to another feed?", types[0], types[3], r.spec.Type)
	}
	return nil
}

// address returns the IDoc's address, which is the one given if they are equal.
func (d *document) address(last *connectors.Address) *connectors.Address {
	control := &d.segments[0]
	sender, client, receiver, test := control.value("SNDPRN"), control.value("MANDT"), control.value("RCVPRN"), len(control.value("TEST")) > 0
	if last != nil && last.Sender == string(sender) && last.Client == string(client) && last.Receiver == string(receiver) && last.Test == test {
		return last
	}
	return &connectors.Address{Sender: string(sender), Client: string(client), Receiver: string(receiver), Test: test}
}

// types returns the IDoc's basic type with and without its version, its extension and its message type.
func (d *document) types() [4]string {
	field := func(name string) string { return d.intern(d.segments[0].value(name)) }
	basic := cmp.Or(field("IDOCTYP"), d.root)
	return [...]string{basic, strings.TrimRight(basic, digits), field("CIMTYP"), field("MESTYP")}
}

func isType(types [4]string, wanted string) bool {
	return slices.ContainsFunc(types[:], func(typ string) bool { return strings.EqualFold(typ, wanted) })
}
