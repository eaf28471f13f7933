package feed

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/wire"
)

// A Reading is what one file says of records.
type Reading struct {
	Account
	Entries []Entry
	// Present are the records whose rows were quarantined: the source still holds them.
	Present []model.RecordKey
	// Partial says that a quarantined row's key is unknown, so no record can be known to be omitted.
	Partial bool
	// Scopes limit a snapshot, and are sorted. Nil is no limit.
	Scopes []string
	// Repeats counts the rows that say what an earlier row of the file says.
	Repeats int64
}

// An Entry is a source change that is not yet stored.
type Entry struct {
	Key model.RecordKey
	// Rows counts the rows that it gathers, of which Row is the first.
	Rows, Row int64
	// Time, in Unix seconds, and Sequence are zero where the file's time holds.
	Time, Sequence int64
	// Body holds every decoded field, mapped or not, by segment.
	Body string
}

// ReadRecords reads a file of records. It keeps their bodies, and so takes memory in proportion to the file.
func (f *Feed) ReadRecords(in io.Reader, file string, corrections Corrections) (*Reading, error) {
	r := &recordScanner{scanner: f.newScanner(corrections), seen: map[rowKey]seenRow{}, scopes: map[string]bool{}, bodies: map[int]*strings.Builder{}}
	if scope, err := f.nameScope(file); err != nil {
		return nil, err
	} else if scope != "" {
		r.reading.Scopes = []string{scope}
	} else if f.scope != nil {
		r.reading.Scopes = []string{}
	}
	r.take, r.onQuarantine = r.takeRecord, r.notePresent
	if err := r.run(in); err != nil {
		return nil, err
	}
	r.reading.Account = r.Account
	slices.Sort(r.reading.Scopes)
	return &r.reading, nil
}

type recordScanner struct {
	*scanner
	reading Reading
	// seen holds the rows so far of a file in which each may stand only once.
	seen map[rowKey]seenRow
	// scopes has those of the reading, and bodies the body of each entry that gathers several rows.
	scopes map[string]bool
	bodies map[int]*strings.Builder
	body   []byte
}

// A rowKey with no day also finds the entry that gathers a record's dated rows.
type rowKey struct {
	key       string
	from, day model.Date
}

type seenRow struct {
	entry int
	place int64
	body  string
}

func (r *recordScanner) takeRecord(row *connectors.Row) error {
	key, err := r.recordKey()
	if err != nil {
		return err
	}
	entry := Entry{Key: key, Rows: 1, Row: r.Rows}
	day, err := r.checkRow(&entry)
	if err != nil {
		return err
	}
	if r.tokens != nil {
		row = r.keptRow(row, r.in)
	}
	r.body = appendBody(r.body[:0], row, day)
	entry.Body = string(r.body)
	if r.scope != nil {
		if scope := fold(r.in[r.scope.slots[0]].text); !r.scopes[scope] {
			scope = strings.Clone(scope)
			r.scopes[scope], r.reading.Scopes = true, append(r.reading.Scopes, scope)
		}
	}
	if entries := r.reading.Entries; len(entries) == cap(entries) {
		// Left to append, a large list grows by a quarter, and is copied five times over.
		r.reading.Entries = slices.Grow(entries, len(entries))
	}
	if r.time != nil {
		r.reading.Entries = append(r.reading.Entries, entry)
		return nil
	}
	return r.gather(entry, day, row.Place)
}

// gather adds a row of a file that has one time for all its rows, so that nothing orders two rows of one key.
func (r *recordScanner) gather(entry Entry, day model.Date, place connectors.Place) error {
	this, record := rowKey{entry.Key.Key, entry.Key.From, day}, rowKey{entry.Key.Key, entry.Key.From, 0}
	if first, repeated := r.seen[this]; repeated {
		if first.body != entry.Body {
			return &fault{found: entry.Body, cause: fmt.Sprintf("the key %s is also at %s %d, with other values; keep one of the two",
				entry.Key.Key, place.Unit, first.place)}
		}
		r.reading.Repeats++
		return nil
	}
	seen := seenRow{len(r.reading.Entries), place.Number, entry.Body}
	if day == 0 {
		r.reading.Entries = append(r.reading.Entries, entry)
	} else if gathering, begun := r.seen[record]; begun {
		r.extend(gathering.entry, entry.Body)
	} else {
		r.seen[record], r.reading.Entries = seen, append(r.reading.Entries, entry)
	}
	r.seen[this] = seen
	return nil
}

// extend adds a row to an entry without copying its earlier ones.
func (r *recordScanner) extend(i int, row string) {
	entry, body := &r.reading.Entries[i], r.bodies[i]
	if body == nil {
		body = &strings.Builder{}
		body.WriteString(entry.Body)
		r.bodies[i] = body
	}
	body.WriteString(row)
	entry.Body, entry.Rows = body.String(), entry.Rows+1
}

func (r *recordScanner) recordKey() (model.RecordKey, error) {
	key, err := r.key.required(r.in)
	if err != nil {
		return model.RecordKey{}, err
	}
	from, err := r.validFrom.day(r.in)
	return model.RecordKey{Source: r.Source, Key: strings.Clone(model.CanonicalKey(key)), From: from}, err
}

// checkRow maps every value of the row to see that it can be, fills in the entry's time, and returns the day from
// which the row holds, if the feed has one.
func (r *recordScanner) checkRow(entry *Entry) (model.Date, error) {
	for _, m := range r.byName {
		_, err := m.value(r.in)
		if err == nil {
			err = m.checkOperands(r.in)
		}
		if err != nil {
			if f, ok := errors.AsType[*fault](err); !ok || !f.unstated {
				return 0, err
			}
		}
	}
	if to, err := r.validTo.day(r.in); err != nil {
		return 0, err
	} else if to != 0 && to < entry.Key.From {
		return 0, r.validTo.blame(r.in, fmt.Errorf("the key ends on %s, before it starts on %s", to, entry.Key.From))
	}
	if r.time != nil {
		moment, err := r.time.moment(r.in)
		if err != nil {
			return 0, err
		}
		if !moment.IsZero() {
			entry.Time = moment.Unix()
		}
	}
	if r.sequence != nil {
		n, _, err := r.sequence.number(r.in)
		if err == nil && n.Scale > 0 {
			err = fmt.Errorf("the sequence %s is not a whole number", n)
		}
		if err != nil {
			return 0, r.sequence.blame(r.in, err)
		}
		entry.Sequence = n.Units
	}
	if r.datedFrom == nil {
		return 0, nil
	}
	return r.datedFrom.requiredDay(r.in)
}

func (r *recordScanner) notePresent() {
	if key, err := r.recordKey(); err == nil && r.Quarantined[len(r.Quarantined)-1].Key != "" {
		r.reading.Present = append(r.reading.Present, key)
	} else {
		r.reading.Partial = true
	}
}

// appendBody appends a row as a source change stores it: its day, then each segment's path and the fields that are not
// blank. Bodies of several days can be joined.
func appendBody(dst []byte, row *connectors.Row, day model.Date) []byte {
	dst = wire.AppendInt(wire.AppendInt(dst, day), len(row.Segments))
	for _, segment := range row.Segments {
		dst = wire.AppendBool(wire.AppendText(dst, segment.Path), segment.Deleted)
		for i, value := range segment.Values {
			kind := connectors.Text
			if segment.Kinds != nil {
				kind = segment.Kinds[i]
			}
			if len(value) > 0 || kind == connectors.Keep {
				name := segment.Names[i]
				if name == "" {
					name = strconv.Itoa(i + 1)
				}
				dst = wire.AppendText(wire.AppendInt(wire.AppendText(dst, name), kind), value)
			}
		}
		dst = wire.AppendText(dst, "")
	}
	return dst
}
