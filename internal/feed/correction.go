package feed

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Correction is a steward's answer to one fault. It holds in every delivery that repeats the fault, and in no other.
type Correction struct {
	// Fields replace the row's, by full name.
	Fields map[string]string `json:"fields,omitempty"`
	// Sealed holds the texts of Fields, encrypted, for a feed that tokenises. Fields then has only their names.
	Sealed map[string][]byte `json:"sealed,omitempty"`
	// Discard skips the row.
	Discard bool `json:"discard,omitempty"`
}

// Corrections are a feed's corrections by the signature of their fault.
type Corrections map[string]Correction

// sign identifies a fault by its record, field and bad value, or by the whole row where the record is unknown.
func (f *Feed) sign(key string, row *connectors.Row, at *fault) string {
	record := model.CanonicalKey(key)
	if key == "" {
		record = string(row.Raw)
	}
	hash := sha256.New()
	if f.Tokenises() {
		hash = f.secret.NewHash()
	}
	hash.Write([]byte(record + "\x00" + at.field + "\x00" + at.found))
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// apply returns a copy of the row with the correction's fields, less the faults that they answer.
func (c Correction) apply(row *connectors.Row) *connectors.Row {
	mended := *row
	mended.Segments = slices.Clone(row.Segments)
	if len(mended.Segments) == 0 {
		mended.Segments = []connectors.Segment{{}}
	}
	mended.Faults = slices.DeleteFunc(slices.Clone(row.Faults), func(f connectors.Fault) bool {
		_, corrected := c.Fields[f.Field]
		return corrected || f.Field == ""
	})
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		path, field := "", name
		if dot := strings.LastIndexByte(name, '.'); dot > 0 && mended.Segments[0].Path != "" {
			path, field = name[:dot], name[dot+1:]
		}
		i := slices.IndexFunc(mended.Segments, func(s connectors.Segment) bool { return s.Path == path })
		if i < 0 {
			i, mended.Segments = len(mended.Segments), append(mended.Segments, connectors.Segment{Path: path})
		}
		mended.Segments[i] = withField(mended.Segments[i], field, c.Fields[name])
	}
	return &mended
}

func withField(s connectors.Segment, name, value string) connectors.Segment {
	i := slices.Index(s.Names, name)
	if i < 0 {
		i, s.Names = len(s.Names), append(slices.Clip(s.Names), name)
	}
	values, kinds := make([][]byte, len(s.Names)), make([]connectors.Kind, len(s.Names))
	copy(values, s.Values)
	copy(kinds, s.Kinds)
	values[i], kinds[i] = []byte(value), connectors.Text
	s.Values, s.Kinds = values, kinds
	return s
}

// Fields returns the full names of the fields that the feed reads.
func (f *Feed) Fields() []string {
	if f.tokens != nil {
		return f.tokens.read
	}
	return f.fields.names
}

// Causes reports whether a quarantined row's fault lies in a field that the correction sets.
func (c Correction) Causes(q Quarantined) bool {
	return slices.ContainsFunc(strings.Split(q.Field, "+"), func(field string) bool {
		_, set := c.Fields[field]
		return set
	})
}
