package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/normalise"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// A Spelling names the normaliser that a value passes before it is hashed. Nothing can be normalised afterwards.
type Spelling string

// AsKey is the spelling of keys and references.
const AsKey Spelling = "key"

var spellings = []Spelling{AsKey, "code", "text", "serial", "kana", "company", "address"}

// Token returns the token of a text, or nothing if no value is left of it. Digits alone lose their leading zeros in
// every spelling, because spreadsheets drop them. A token is its own, so what was read from the hub can be sent back.
func (s Spelling) Token(key *secret.Key, text string) (_ string, err error) {
	if secret.IsToken(text) {
		return text, nil
	}
	if s == AsKey {
		if text, err = notation.ReadKey(text); err != nil {
			return "", err
		}
	}
	normal, _ := normalise.Lookup(string(s))
	if text = normalise.Key(normal(text)); text == "" {
		return "", nil
	}
	return key.Token(text), nil
}

// tokenising is how a feed keeps clear text out of what it stores. Each mapping that tokenises runs as the file is
// read, and leaves its token in a slot of its own; from there on, the feed knows only that slot.
type tokenising struct {
	all []tokeniser
	// read names the fields that are wanted from the file.
	read []string
	// kept says which slots a source change stores.
	kept []bool
}

type tokeniser struct {
	*mapper
	slot int
}

// Tokenises reports whether any of the feed's mappings does. Its files, quarantined rows and corrections are then
// kept encrypted.
func (f *Feed) Tokenises() bool { return f.tokens != nil }

// Keyed returns the feed, able to read files if it tokenises.
func (f *Feed) Keyed(key *secret.Key) *Feed {
	keyed := *f
	keyed.secret = key
	return &keyed
}

// tokenised returns the mapper that reads the token of what m makes.
func (f *Feed) tokenised(m *mapper) (*mapper, error) {
	var err error
	switch {
	case !slices.Contains(spellings, m.Tokenise):
		err = model.Unknown("normaliser", m.Tokenise, spellings)
	case !slices.Contains([]model.Type{model.TypeText, model.TypeReference, model.TypeList}, m.attribute.Type):
		err = fmt.Errorf("a token is text, so a value of the type %s cannot be one", m.attribute.Type)
	case len(m.slots) == 0:
		err = errors.New("a constant stands in the configuration, so there is nothing to hide")
	case m.attribute.To != "" && m.Tokenise != AsKey:
		err = errors.New("a reference is tokenised as key")
	}
	if err != nil {
		return nil, model.At(err, "tokenise")
	}
	f.tokens = cmp.Or(f.tokens, &tokenising{})
	// The slot's name puts it in its field's segment, so that a delta sets, clears or keeps it with that segment.
	slots := []int{f.fields.add(fmt.Sprintf("%s\x00%d", m.Field[0], len(f.tokens.all)))}
	f.tokens.all = append(f.tokens.all, tokeniser{m, slots[0]})
	return &mapper{Mapping: &Mapping{Field: m.Field}, feed: f, attribute: m.attribute, slots: slots, inputs: slots}, nil
}

// checkTokens settles which slots are stored, and refuses a feed that would store a field that it tokenises.
func (f *Feed) checkTokens() error {
	t := f.tokens
	switch {
	case t == nil:
		return nil
	case f.Key.Tokenise != "" && f.Key.Tokenise != AsKey:
		return model.At(errors.New("a key is tokenised as key"), "key", "tokenise")
	case f.Kind != nil && f.Kind.Tokenise != "":
		return model.At(errors.New("a kind cannot be tokenised"), "kind", "tokenise")
	}
	t.kept = make([]bool, len(f.fields.names))
	for _, m := range append([]*mapper{f.key, f.validFrom, f.validTo, f.datedFrom, f.time, f.sequence, f.scope, f.date, f.kind}, f.byName...) {
		if m != nil {
			for _, slot := range m.inputs {
				t.kept[slot] = true
			}
		}
	}
	for _, c := range f.retireWhen {
		t.kept[c.slot] = true
	}
	for slot, name := range f.fields.names {
		if !slices.ContainsFunc(t.all, func(one tokeniser) bool { return one.slot == slot }) {
			t.read = append(t.read, name)
		}
	}
	for _, name := range f.HiddenFields() {
		if slices.Contains(f.ClearFields(), name) {
			return fmt.Errorf("the field %s is tokenised, but another mapping or retire_when would keep its clear text; tokenise that too, or leave it out", name)
		}
	}
	return nil
}

// HiddenFields returns the fields that the feed tokenises.
func (f *Feed) HiddenFields() (names []string) {
	if f.tokens != nil {
		for _, t := range f.tokens.all {
			names = append(names, t.Field...)
		}
	}
	return names
}

// ClearFields returns the fields that the feed reads and stores as they are.
func (f *Feed) ClearFields() []string {
	return slices.DeleteFunc(slices.Clone(f.Fields()), func(name string) bool {
		return f.tokens != nil && !f.tokens.kept[slices.Index(f.fields.names, name)]
	})
}

// fill makes all the tokens of a row that it can, so that a faulty row still has its key, and returns the first fault.
func (t *tokenising) fill(in fields, key *secret.Key) (first error) {
	for _, one := range t.all {
		first = cmp.Or(first, one.fill(in, key))
	}
	return first
}

func (t tokeniser) fill(in fields, key *secret.Key) error {
	if in[t.slot] = (field{}); !t.touches(in) {
		return nil
	}
	text, err := t.tokens(in, key)
	in[t.slot] = field{text: text, stated: true}
	return t.blame(in, err)
}

// tokens returns the token of the mapper's value, or those of a list's members.
func (t tokeniser) tokens(in fields, key *secret.Key) (text string, err error) {
	switch {
	case slices.ContainsFunc(t.slots, func(slot int) bool { return !in[slot].stated }):
		return "", errors.New("one token is made of these fields, so a change must state all of them or none")
	case t.attribute.Type == model.TypeText && t.Tokenise == AsKey:
		text, err = t.text(in, true)
	default:
		text, err = t.value(in)
	}
	if err != nil {
		return "", err
	}
	if t.attribute.Type != model.TypeList {
		return t.token(text, key)
	}
	members := strings.Split(text, model.ListSeparator)
	for i := range members {
		if members[i], err = t.token(members[i], key); err != nil {
			return "", err
		}
	}
	return strings.Join(members, model.ListSeparator), nil
}

func (t tokeniser) token(text string, key *secret.Key) (string, error) {
	if t.attribute.To != "" {
		text = model.ParseReference(text).Key
	}
	return t.Tokenise.Token(key, text)
}

// keptRow returns what a source change stores of a row that in holds. Fields that the feed does not map are left out,
// since any of them may repeat a sensitive one.
func (f *Feed) keptRow(row *connectors.Row, in fields) *connectors.Row {
	kept := &connectors.Row{Place: row.Place, Segments: make([]connectors.Segment, len(row.Segments))}
	for i, segment := range row.Segments {
		s := connectors.Segment{Path: segment.Path, Deleted: segment.Deleted}
		for _, slot := range f.fields.slotsOf[s.Path] {
			if !f.tokens.kept[slot] {
				continue
			}
			name, kind := f.fields.names[slot], connectors.Text
			if s.Path != "" {
				name = name[len(s.Path)+1:]
			}
			if !in[slot].stated {
				kind = connectors.Keep
			} else if in[slot].exact {
				kind = connectors.Number
			}
			s.Names, s.Values, s.Kinds = append(s.Names, name), append(s.Values, []byte(in[slot].text)), append(s.Kinds, kind)
		}
		kept.Segments[i] = s
	}
	return kept
}
