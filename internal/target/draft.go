package target

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Record is a golden record as the target's subject sees it.
type Record struct {
	ID      string
	Retired bool
	// Members are the visible source records. Only the values of the system's own are read, and none is sent.
	Members []*model.SourceRecord
	// Values has each of the target's attributes.
	Values map[string]Value
}

// A Value is a golden value with the sources that gave it.
type Value struct {
	Text    string
	Sources []string
	// Hidden says that the subject may not read what the system itself has, so that writing could destroy it.
	Hidden bool
}

// Named is the record that a reference names. It is zero if there is none that the subject sees.
type Named struct {
	ID   string
	Keys []model.CrosswalkEntry
}

// Told is what a target was last told under one key.
type Told struct {
	// Row is the key, with the day from which it is valid.
	Row     string
	Retired bool
	Values  []ToldValue
}

// A ToldValue has, beside what was sent, what the system's feeds showed then and when that had changed.
type ToldValue struct {
	Attribute, Text, Held string
	Changed               int64
}

// A Problem is why a record cannot be written.
type Problem struct {
	ID    string `json:"id"`
	Key   string `json:"key,omitempty"`
	Field string `json:"field,omitempty"`
	Cause string `json:"cause"`
}

// A Draft gathers what one run would send.
type Draft struct {
	// Records are the encoded rows, of which Retirements are those of retired records.
	Records     [][]byte
	Retirements int
	// Keyless counts the records that are skipped because the system has no key for them.
	Keyless  int
	Problems []Problem
	// Told and Writings must be stored before anything is sent.
	Told     []Told
	Writings map[model.RecordID][]model.Writing

	*Target
	// before loses each row as it is met.
	before map[string]Told
	lookUp func(entity string, reference model.Reference) (Named, error)
	now    time.Time
	today  model.Date
	every  bool
}

// NewDraft starts a run. Every sends all records, as a full target does anyway.
func (t *Target) NewDraft(before map[string]Told, lookUp func(string, model.Reference) (Named, error), now time.Time, every bool) *Draft {
	return &Draft{
		Writings: map[model.RecordID][]model.Writing{}, Target: t, before: before, lookUp: lookUp,
		now: now, today: model.DateOf(now.In(t.zone)), every: every || t.Full(),
	}
}

// Add gives a record a row under each of the system's keys for it.
func (d *Draft) Add(r Record) error {
	r.Retired = r.Retired || d.ledAway(r)
	if !d.OwnKeys() {
		return d.addRow(r, &model.SourceRecord{Reference: model.Reference{Key: r.ID}})
	}
	keyed := false
	for _, m := range r.Members {
		// An old meaning of a reused key can be sent only with its dates.
		if m.Source != d.Source || !m.Valid.Holds(d.today) && !d.writes(fromValidFrom) {
			continue
		}
		// A key that the system has dropped itself is not brought back.
		if keyed = true; m.Retired == 0 || r.Retired {
			if err := d.addRow(r, m); err != nil {
				return err
			}
		}
	}
	switch {
	case keyed || r.Retired:
	case d.WithoutKey == listKeyless:
		d.Problems = append(d.Problems, Problem{ID: r.ID, Cause: d.Source + " has no key for it; give it one with nayose act map-key"})
	default:
		d.Keyless++
	}
	return nil
}

// ledAway reports whether the leading sources had a record, and have all retired it.
func (d *Draft) ledAway(r Record) (retired bool) {
	for _, m := range r.Members {
		if slices.Contains(d.RetireWith, m.Source) && !m.Alias {
			if retired = true; m.Retired == 0 {
				return false
			}
		}
	}
	return retired
}

// Finish retires the golden IDs that were sent and have since been merged away, removed or hidden. A system's own key
// that the hub no longer knows is left alone.
func (d *Draft) Finish() error {
	if d.OwnKeys() {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(d.before)) {
		if err := d.Add(Record{ID: id, Retired: true}); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) addRow(r Record, m *model.SourceRecord) error {
	row := &row{Draft: d, record: r, member: m, told: Told{Row: strings.TrimSpace(m.Key + " " + m.Valid.From.String()), Retired: r.Retired}}
	last, known := d.before[row.told.Row]
	delete(d.before, row.told.Row)
	// The system holds what it was told of, and what its feeds say that it does.
	holds := known || d.OwnKeys() && m.HeldOn(model.LastDate)
	if r.Retired && (!holds || last.Retired || d.Full() || m.Retired != 0 && !d.marksRetired()) {
		if known && !last.Retired && d.Full() {
			d.Told = append(d.Told, row.told)
		}
		return nil
	}
	err := row.compose(last, holds)
	if unfit, ok := errors.AsType[*connectors.Unfit](err); ok {
		d.Problems = append(d.Problems, Problem{r.ID, m.Key, unfit.Field, unfit.Cause})
		return nil
	}
	return err
}
