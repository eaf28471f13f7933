package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// An Account says what became of a file's rows. Those that are neither skipped nor quarantined were taken.
type Account struct {
	Rows, Skipped int64
	// Records is what a control file counts: the rows less headers and trailers.
	Records     int64
	Quarantined []Quarantined
	// Corrected holds the signatures of the faults that corrections answered.
	Corrected []string
	Tally     Tally
	// FirstTest is the place of the first row that its sender marked as a test, if any.
	FirstTest string
	// FirstStray says of the first row that is not addressed as the feed's port is where it stands, and whom it is from and for.
	FirstStray string
	// GuessedMark is the place and field of a number that reads two ways, where no other settles which.
	GuessedMark string
}

// A Quarantined row is one that could not be taken.
type Quarantined struct {
	// Row counts the file's rows from 1, and Place says the same as the format would.
	Row   int64
	Place string
	// Key and Date are set as far as they could be read.
	Key  string
	Date model.Date
	// Field is where the fault lies, if in any. Several are joined by "+".
	Field, Cause string
	// Signature is equal for the same fault in the same record, in any delivery of the feed.
	Signature string
	// Raw is the row as the file holds it. In a feed that tokenises it is encrypted, with the full cause, until Open.
	Raw []byte
}

const (
	// maxQuarantined bounds what one load can put in the quarantine.
	maxQuarantined = 100_000
	maxRawBytes    = 64 << 10
)

// A scanner takes each row of a file through the feed's rules.
type scanner struct {
	*Feed
	findings
	corrections Corrections
	binder      binder
	in          fields
	// take maps the row in s.in. It returns a *fault to quarantine it; any other error ends the scan.
	take func(row *connectors.Row) error
	// onQuarantine, if set, learns of each quarantined row while s.in still holds it.
	onQuarantine func()
	// partial says that it sees only runs of the file, and so leaves all judgement of the whole to merge.
	partial bool

	// headed says that a header has been passed. The first names the rows, and is not one.
	headed                           bool
	unreadable, misencoded           int64
	firstUnreadable, firstMisencoded string
}

// findings are what a scanner has learnt from its rows.
type findings struct {
	Account
	marks marks
	// held stands in for Quarantined in a partial scanner, and firstHeader is the row of its first header, if any.
	held        []held
	firstHeader int64
}

// A held row is one on its way to the quarantine.
type held struct {
	Quarantined
	// number is that of its place, and records counts those up to it.
	number, records int64
	// unreadable and misencoded are the causes, if any, that may be the whole file's.
	unreadable, misencoded string
}

func (f *Feed) newScanner(corrections Corrections) *scanner {
	return &scanner{Feed: f, corrections: corrections, binder: binder{set: &f.fields}, in: make(fields, len(f.fields.names))}
}

func (s *scanner) run(in io.Reader) error {
	reader, err := s.open(in)
	if err != nil {
		return err
	}
	if _, err := s.scan(reader, math.MaxInt64); err != nil {
		return err
	}
	return s.judge()
}

func (s *scanner) open(in io.Reader) (connectors.Reader, error) {
	if s.Tokenises() && s.secret == nil {
		return nil, secret.ErrMissing
	}
	return s.format.Open(in, s.Fields())
}

// rows is a connectors.Reader or a share of one.
type rows interface {
	Next() (*connectors.Row, error)
}

// scan takes rows until it has counted most, and reports whether it stopped for that reason.
func (s *scanner) scan(from rows, most int64) (more bool, err error) {
	for s.Rows < most {
		row, err := from.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return false, err
		}
		if s.Rows++; row.Skip != "" {
			s.pass(row)
			continue
		}
		if s.Records++; row.Address != nil {
			s.noteAddress(row)
		}
		err = s.try(row)
		if s.Tally.record(s.Feed, s.in); err != nil {
			if err := s.mend(row, err); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// pass accounts for a row that is no data.
func (s *scanner) pass(row *connectors.Row) {
	if row.Skip == "header" {
		if !s.partial && !s.headed {
			s.headed, s.Rows = true, s.Rows-1
			return
		}
		s.firstHeader = cmp.Or(s.firstHeader, s.Rows)
	}
	s.Skipped++
}

func (s *scanner) try(row *connectors.Row) error {
	if len(row.Faults) > 0 {
		clear(s.in)
	}
	s.binder.bind(s.in, row)
	var untokenised error
	if s.tokens != nil {
		untokenised = s.tokens.fill(s.in, s.secret)
	}
	if len(row.Faults) > 0 {
		return &fault{field: row.Faults[0].Field, found: row.Faults[0].Cause, cause: row.Faults[0].Cause}
	}
	if firstHolding(s.skip, s.in) != nil {
		s.Skipped++
		return nil
	}
	for i := range s.require {
		if c := &s.require[i]; s.in[c.slot].stated && !c.holds(s.in) {
			found := strings.Clone(s.in[c.slot].text)
			return &fault{field: c.Field, found: found, cause: fmt.Sprintf("%s: %q fails the rule that %s", c.Field, found, c)}
		}
	}
	if untokenised != nil {
		return untokenised
	}
	if err := s.marks.heed(s.figures, s.in, row.Place); err != nil {
		return err
	}
	return s.take(row)
}

// mend applies the stewards' corrections to a faulty row until it is taken, and otherwise quarantines it.
func (s *scanner) mend(row *connectors.Row, err error) error {
	var tried []string
	for err != nil {
		var f *fault
		if !errors.As(err, &f) {
			return err
		}
		key := s.readableKey(row)
		signature := s.sign(key, row, f)
		correction, found := s.corrections[signature]
		if !found || slices.Contains(tried, signature) {
			return s.quarantine(row, Quarantined{Key: key, Field: f.field, Cause: f.cause, Signature: signature})
		}
		if s.Corrected = append(s.Corrected, signature); correction.Discard {
			s.Skipped++
			return nil
		}
		if correction, err = correction.opened(s.secret); err != nil {
			return err
		}
		tried, row = append(tried, signature), correction.apply(row)
		err = s.try(row)
	}
	return nil
}

// readableKey returns the key of a faulty row, or nothing if the fault reaches it.
func (s *scanner) readableKey(row *connectors.Row) string {
	key, err := s.key.required(s.in)
	if err != nil || slices.ContainsFunc(row.Faults, func(f connectors.Fault) bool {
		return f.Field == "" || slices.Contains(s.Key.Field, f.Field) || s.ValidFrom != nil && slices.Contains(s.ValidFrom.Field, f.Field)
	}) {
		return ""
	}
	return strings.Clone(key)
}

func (s *scanner) quarantine(row *connectors.Row, q Quarantined) error {
	q.Row, q.Place, q.Raw = s.Rows, row.Place.String(), slices.Clone(row.Raw[:min(len(row.Raw), maxRawBytes)])
	if q.Key != "" {
		q.Date, _ = cmp.Or(s.date, s.datedFrom).day(s.in)
	}
	h := held{Quarantined: q, number: row.Place.Number, records: s.Records}
	if s.Tokenises() {
		h.seal(s.secret)
	}
	if len(row.Faults) > 0 {
		h.unreadable = q.Place + ", " + q.Cause
	}
	if i := slices.IndexFunc(row.Faults, func(f connectors.Fault) bool { return f.Encoding }); i >= 0 {
		h.misencoded = q.Place + ", " + row.Faults[i].Cause
	}
	if !s.partial {
		return s.hold(h)
	}
	if s.held = append(s.held, h); len(s.held) > maxQuarantined {
		return errCrowded
	}
	return nil
}

func (s *scanner) hold(h held) error {
	if s.Quarantined = append(s.Quarantined, h.Quarantined); s.onQuarantine != nil {
		s.onQuarantine()
	}
	if h.unreadable != "" {
		s.unreadable, s.firstUnreadable = s.unreadable+1, cmp.Or(s.firstUnreadable, h.unreadable)
	}
	if h.misencoded != "" {
		s.misencoded, s.firstMisencoded = s.misencoded+1, cmp.Or(s.firstMisencoded, h.misencoded)
	}
	if len(s.Quarantined) <= maxQuarantined {
		return nil
	}
	if err := s.judge(); err != nil {
		return err
	}
	first := s.Quarantined[0]
	if err := first.Open(s.secret); err != nil {
		return err
	}
	return fmt.Errorf("more than %d rows would be quarantined; the first is %s, %s", maxQuarantined, first.Place, first.Cause)
}

// judge refuses a file whose faults are too many to be its rows' own. The rows that seem sound are then likely to be
// misread as well.
func (s *scanner) judge() error {
	const few = 3
	s.GuessedMark = s.marks.guess()
	switch {
	case s.Format.Kafka != nil: // Messages share a load by chance, and the faults of some say nothing of the rest.
	case s.misencoded >= few && s.misencoded*100 > s.Records:
		return fmt.Errorf("%d of %d rows have bytes that the feed's code page lacks, so the file is in another code page; the first is %s",
			s.misencoded, s.Records, s.firstMisencoded)
	case s.unreadable >= few && s.unreadable*2 > s.Records:
		return fmt.Errorf("%d of %d rows cannot be read, so the file has another layout or code page than the feed's; the first is %s",
			s.unreadable, s.Records, s.firstUnreadable)
	}
	return nil
}
