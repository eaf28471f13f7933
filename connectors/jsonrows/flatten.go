package jsonrows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A class is what a name stands for in a row.
type class byte

const (
	scalar class = iota
	object
	// list is an array of scalars, and nested any other array.
	list
	nested
)

// An entry is one value of a row, at any depth.
type entry struct {
	// The name is the flattener's outline[nameStart:nameEnd].
	nameStart, nameEnd int
	value              []byte
	kind               connectors.Kind
	// flaw is why the value cannot be read.
	flaw     string
	encoding bool
}

// A flattener lists the values of one row, parents first.
type flattener struct {
	in      bytes.Buffer
	decoder jsontext.Decoder
	entries []entry
	// outline holds each entry's length of name, name and class, so rows of one shape have the same outline.
	outline []byte
	name    []byte
	text    []byte
}

func (f *flattener) class(e *entry) class { return class(f.outline[e.nameEnd]) }

func (f *flattener) flatten(raw []byte) error {
	f.entries, f.outline, f.name, f.text = f.entries[:0], f.outline[:0], f.name[:0], f.text[:0]
	f.in = *bytes.NewBuffer(raw)
	f.decoder.Reset(&f.in, lenient...)
	if kind := f.decoder.PeekKind(); kind != '{' {
		if _, err := f.decoder.ReadValue(); err != nil {
			return err
		}
		return fmt.Errorf("it is %s, and a row must be an object", kindName(kind))
	}
	if err := f.object(); err != nil {
		return err
	}
	if _, err := f.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the end of its object; write one object a line")
	}
	return nil
}

func (f *flattener) object() error {
	if _, err := f.decoder.ReadToken(); err != nil {
		return err
	}
	if f.decoder.StackDepth() > 1 {
		f.name = append(f.name, '.')
	}
	for prefix := len(f.name); f.decoder.PeekKind() != '}'; {
		key, err := f.decoder.ReadValue()
		if err != nil {
			return err
		}
		at, flaw := len(f.entries), ""
		if f.name, err = jsontext.AppendUnquote(f.name[:prefix], key); err != nil {
			flaw = "in the key, " + badText(key)
		}
		if err := f.value(); err != nil {
			return err
		}
		if flaw != "" {
			f.entries[at].flaw, f.entries[at].encoding = flaw, true
		}
	}
	_, err := f.decoder.ReadToken()
	return err
}

// value reads the value that f.name names.
func (f *flattener) value() error {
	switch {
	case f.decoder.StackDepth() > MaxDepth:
		return fmt.Errorf("%w of %d levels of nesting", errLimit, MaxDepth)
	case len(f.entries) == MaxFields || len(f.outline) > MaxRow:
		return fmt.Errorf("%w of %d values, or %d MiB of their names; %s", errLimit, MaxFields, MaxRow>>20, pathHint)
	}
	f.outline = binary.AppendUvarint(f.outline, uint64(len(f.name)))
	f.entries = append(f.entries, entry{nameStart: len(f.outline), nameEnd: len(f.outline) + len(f.name)})
	f.outline = append(append(f.outline, f.name...), byte(scalar))
	at := len(f.entries) - 1

	switch f.decoder.PeekKind() {
	case '{':
		f.outline[f.entries[at].nameEnd] = byte(object)
		return f.object()
	case '[':
		return f.array(at)
	}
	raw, err := f.decoder.ReadValue()
	if err == nil {
		f.scalar(&f.entries[at], raw)
	}
	return err
}

func (f *flattener) array(at int) error {
	if _, err := f.decoder.ReadToken(); err != nil {
		return err
	}
	class := list
	for prefix, i := len(f.name), int64(1); f.decoder.PeekKind() != ']'; i++ {
		if kind := f.decoder.PeekKind(); kind == '{' || kind == '[' {
			class = nested
		}
		f.name = append(strconv.AppendInt(append(f.name[:prefix], '['), i, 10), ']')
		if err := f.value(); err != nil {
			return err
		}
	}
	f.outline[f.entries[at].nameEnd] = byte(class)
	if class == list {
		f.join(&f.entries[at], f.entries[at+1:])
	}
	_, err := f.decoder.ReadToken()
	return err
}

func (f *flattener) join(e *entry, items []entry) {
	start := len(f.text)
	for _, item := range items {
		switch {
		case item.flaw != "":
			e.flaw = item.flaw
		case len(item.value) == 0:
			continue
		case bytes.Contains(item.value, []byte(model.ListSeparator)):
			e.flaw = fmt.Sprintf("the item %.80q has a control character that would split it; remove that", item.value)
		}
		if len(f.text) > start {
			f.text = append(f.text, model.ListSeparator...)
		}
		f.text = append(f.text, item.value...)
	}
	e.value = f.text[start:]
}

// maxExponent is beyond what any floating-point number needs.
const maxExponent = 400

func (f *flattener) scalar(e *entry, raw jsontext.Value) {
	start := len(f.text)
	switch raw.Kind() {
	case 'n':
	case '"':
		var err error
		f.text, err = jsontext.AppendUnquote(f.text, raw)
		e.value = table.Trim(f.text[start:])
		if err != nil {
			e.flaw, e.encoding = badText(raw), true
		} else if table.HasLoss(e.value) {
			e.flaw, e.encoding = table.Loss, true
		}
	case '0':
		e.kind = connectors.Number
		if bytes.ContainsAny(raw, "eE") {
			number, err := decimal.NewFromString(string(raw[:min(len(raw), maxExponent)]))
			if err != nil || len(raw) > maxExponent || number.Exponent() > maxExponent || number.Exponent() < -maxExponent {
				e.flaw = fmt.Sprintf("%.40s is past the limit of %d digits", []byte(raw), maxExponent)
				return
			}
			raw = []byte(number.String())
		}
		fallthrough
	default:
		f.text = append(f.text, raw...)
		e.value = f.text[start:]
	}
}

func badText(raw []byte) string {
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			return fmt.Sprintf("% .4X is not UTF-8 text; JSON must be saved as UTF-8", raw)
		}
		raw = raw[size:]
	}
	return `a \u escape is half of a character`
}
