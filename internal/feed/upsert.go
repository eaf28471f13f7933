package feed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// CheckUpserts returns why the feed cannot take one record at a time under its key, if it cannot.
func (f *Feed) CheckUpserts() error {
	var needs string
	switch format := f.Format.JSON; {
	case f.Entity == "" || format == nil || !format.Partial || format.Path != "":
		needs = "an entity and the format {json: {partial: true}}"
	case f.Whole() || f.Control != nil || cmp.Or(f.ValidFrom, f.DatedFrom, f.Time) != nil:
		needs = "none of snapshot, reissue_replaces, control, valid_from, dated_from and time"
	case len(f.Key.Field) != 1 || strings.ContainsAny(f.Key.Field[0], ".["):
		needs = "a key that is one field, not nested"
	default:
		return nil
	}
	return fmt.Errorf("the feed %s takes only files; one that takes single records has %s", f.Name, needs)
}

// KeyOf returns the record that a text in the key's field names, in a feed that takes upserts.
func (f *Feed) KeyOf(text string) (model.RecordKey, error) {
	in := make(fields, len(f.fields.names))
	if f.Tokenises() && f.secret == nil {
		return model.RecordKey{}, secret.ErrMissing
	}
	if in[slices.Index(f.fields.names, f.Key.Field[0])] = (field{text: strings.TrimSpace(text), stated: true}); f.Key.Tokenise != "" {
		if err := f.tokens.fill(in, f.secret); err != nil {
			return model.RecordKey{}, err
		}
	}
	key, err := f.key.required(in)
	return model.RecordKey{Source: f.Source, Key: model.CanonicalKey(key)}, err
}

// FileOf returns a file whose one row is a JSON object under a key. It fails if the row would be quarantined, or has a
// field that the feed does not read: a misspelt one would leave its attribute as it was, and nobody would know.
func (f *Feed) FileOf(key string, object []byte) ([]byte, error) {
	var given map[string]json.RawMessage
	var compact bytes.Buffer
	if err := json.Compact(&compact, object); err != nil {
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	}
	file := compact.Bytes()
	if json.Unmarshal(file, &given) != nil || given == nil {
		return nil, errors.New("the body must be one JSON object")
	}
	if err := model.AllKnown("field", slices.Sorted(maps.Keys(given)), f.outerFields()); err != nil {
		return nil, err
	}
	if name := f.Key.Field[0]; given[name] == nil {
		keyed, _ := json.Marshal(map[string]string{name: key}) // Any text can be written.
		if len(given) > 0 {
			keyed = slices.Concat(keyed[:len(keyed)-1], []byte(","), file[1:])
		}
		file = keyed
	}
	file = append(file, '\n')
	wanted, err := f.KeyOf(key)
	if err != nil {
		return nil, err
	}
	switch reading, err := f.ReadRecords(bytes.NewReader(file), "", nil); {
	case err != nil:
		return nil, err
	case len(reading.Quarantined) > 0:
		row := reading.Quarantined[0]
		if f.Tokenises() {
			err = row.Open(f.secret)
		}
		return nil, cmp.Or(err, errors.New(row.Cause))
	case len(reading.Entries) > 0 && reading.Entries[0].Key != wanted:
		return nil, fmt.Errorf("%s: the body has another key than %q; leave it out", f.Key.Field[0], key)
	}
	return file, nil
}

// outerFields returns the names that a row can have at its top.
func (f *Feed) outerFields() (names []string) {
	for _, name := range f.Fields() {
		names = append(names, name[:strings.IndexAny(name+".", ".[")])
	}
	slices.Sort(names)
	return slices.Compact(names)
}
