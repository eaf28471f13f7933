package model

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// A Value is what one source record says of one attribute.
type Value struct {
	Attribute string
	// From is the first day on which a dated value holds; it holds until the attribute's next value.
	From Date
	// Text is in the canonical form of the attribute's type. It is blank only where a dated value ends.
	Text string
	// Load and Changed say where and when, in Unix seconds of the source's own time, the value last changed.
	Load    LoadID
	Changed int64
}

// A RecordKey identifies a source record within its entity. A source that reuses a key has a record for each start.
type RecordKey struct {
	Source string
	// Key is canonical.
	Key  string
	From Date
}

// Compare orders keys in a way that does not depend on the order of arrival.
func (k RecordKey) Compare(other RecordKey) int {
	if c := strings.Compare(k.Source, other.Source); c != 0 {
		return c
	}
	if c := strings.Compare(k.Key, other.Key); c != 0 {
		return c
	}
	return cmp.Compare(k.From, other.From)
}

// A SourceRecord is what one source says of one thing: the fold of its changes.
type SourceRecord struct {
	ID RecordID
	// Reference has the key as the source writes it.
	Reference
	// Valid is when the key names this thing.
	Valid Period
	// Retired is the day on which the source dropped the record, or zero.
	Retired Date
	// Alias marks a key that no source has sent, and that a steward mapped to a golden record.
	Alias bool
	// Values are in the order of attribute name and From.
	Values []Value
	// Pins are the values that stewards fixed on the golden record, oldest first. They follow this record through splits.
	Pins []Pin
	// Echoes are in the order of Values.
	Echoes []Echo
}

// A Pin is a steward's value, which outranks every source's.
type Pin struct {
	Attribute string
	// During limits the pin of a dated attribute.
	During Period
	// Text is blank to clear the attribute.
	Text string
	Act  ActID
}

// Steward is the source of pins and of the records that stewards create.
const Steward = "steward"

// HeldOn reports whether the source itself holds the record on a day.
func (r *SourceRecord) HeldOn(day Date) bool { return !r.Alias && (r.Retired == 0 || day < r.Retired) }

// Identity returns the record's key within its entity.
func (r *SourceRecord) Identity() RecordKey {
	return RecordKey{r.Source, CanonicalKey(r.Key), r.Valid.From}
}

// fewValues are found sooner one by one than by halving.
const fewValues = 24

// Timeline returns the record's values of one attribute, earliest first.
func (r *SourceRecord) Timeline(attribute string) []Value {
	values := r.Values
	if len(values) > fewValues {
		values = values[sort.Search(len(values), func(i int) bool { return values[i].Attribute >= attribute }):]
		return values[:sort.Search(len(values), func(i int) bool { return values[i].Attribute > attribute })]
	}
	for i := range values {
		if values[i].Attribute == attribute {
			end := i + 1
			for end < len(values) && values[end].Attribute == attribute {
				end++
			}
			return values[i:end]
		}
	}
	return nil
}

// On returns the attribute's value on a day, or nil.
func (r *SourceRecord) On(attribute string, day Date) *Value {
	timeline := r.Timeline(attribute)
	begun := sort.Search(len(timeline), func(i int) bool { return timeline[i].From > day })
	if begun == 0 || timeline[begun-1].Text == "" {
		return nil
	}
	return &timeline[begun-1]
}

// A Golden record is a cluster of source records under a stable ID. Its values are survived from its members on
// reading, because each subject sees other sources.
type Golden struct {
	ID    GoldenID
	Scope Scope
	// Members are in the order of their identities. An ID that was merged away or emptied has none.
	Members []*SourceRecord
}

// Retired reports whether no source holds the record any more.
func (g *Golden) Retired() bool {
	return !slices.ContainsFunc(g.Members, func(member *SourceRecord) bool { return member.HeldOn(LastDate) })
}

// A CrosswalkEntry says which golden record a source's key names, and when.
type CrosswalkEntry struct {
	// Reference has the key as the source writes it.
	Reference
	Valid   Period
	Retired Date
	Golden  GoldenID
}

// Entry returns the record's entry in the crosswalk, as a member of a golden record.
func (r *SourceRecord) Entry(golden GoldenID) CrosswalkEntry {
	return CrosswalkEntry{Reference: r.Reference, Valid: r.Valid, Retired: r.Retired, Golden: golden}
}

// EntryOn returns the entry, among those of one key, that holds on the day: where periods overlap, the one that began
// last. On LastDate, if all have ended, it is the key's newest meaning.
func EntryOn(entries []CrosswalkEntry, day Date) (found CrosswalkEntry, ok bool) {
	ended := day == LastDate && !slices.ContainsFunc(entries, func(entry CrosswalkEntry) bool { return entry.Valid.Holds(day) })
	for _, entry := range entries {
		if (ended || entry.Valid.Holds(day)) && (!ok || entry.Valid.From > found.Valid.From) {
			found, ok = entry, true
		}
	}
	return found, ok
}
