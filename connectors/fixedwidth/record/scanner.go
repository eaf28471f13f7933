package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// A Framing says where the records of a file end. It is a Fixed, Lines, Measured or Variable.
type Framing interface {
	// cut sets the next record's Data.
	cut(s *Scanner, r *Record) error
}

// A Record is valid until its Scanner's next.
type Record struct {
	Data  []byte
	Place connectors.Place
	// Skip is "header", "trailer" or empty.
	Skip string
	// Doubtful marks a last line that has no line end, and a length that no earlier line had. If it is also shorter than
	// its layout, the file is cut off.
	Doubtful bool
}

// CutOff returns the error for a doubtful line that should have had length bytes.
func (r *Record) CutOff(length int) error {
	return fmt.Errorf("%s: %w: its last line has %d of %d bytes and no line end; have it sent again or, if it is whole, end the line",
		r.Place, ErrCutOff, len(r.Data), length)
}

// Ends counts the records at either end of a file that are no data.
type Ends struct {
	header, trailer int
	prefix          []byte
}

const maxEnds = 1000

// NewEnds checks the settings header_records, trailer_records and trailer_prefix.
func NewEnds(header, trailer int, prefix string, page *codepage.Page) (Ends, error) {
	if min(header, trailer) < 0 || max(header, trailer) > maxEnds {
		return Ends{}, fmt.Errorf("header_records and trailer_records must be from 0 to %d", maxEnds)
	}
	encoded, err := page.AppendEncode(nil, prefix)
	if err != nil {
		return Ends{}, fmt.Errorf("trailer_prefix: %w", err)
	}
	if prefix != "" {
		trailer = max(trailer, 1)
	}
	return Ends{header, trailer, encoded}, nil
}

// A Scanner yields the records of one file.
type Scanner struct {
	in      *Input
	framing Framing
	ends    Ends
	current Record
	place   connectors.Place
	count   int64
	err     error

	// ahead holds copies of the records that may yet prove to be the trailer, oldest first.
	ahead []Record
	spare []byte

	lineLengths []bool
	// block is how many bytes of the current block are unread.
	block   int
	spanned []byte
}

// NewScanner starts at in's next byte.
func NewScanner(in *Input, framing Framing, ends Ends) *Scanner {
	s := &Scanner{in: in, framing: framing, ends: ends, place: connectors.Place{Unit: "record"}}
	if _, ok := framing.(Lines); ok {
		s.place.Unit = "line"
	}
	return s
}

// Next returns the next record, or io.EOF. Any other error names its place.
func (s *Scanner) Next() (*Record, error) {
	if s.ends.trailer > 0 {
		return s.nextBeforeTrailer()
	}
	if s.read(); s.err != nil {
		return nil, s.err
	}
	return &s.current, nil
}

func (s *Scanner) read() {
	if s.err != nil {
		return
	}
	r := &s.current
	r.Skip, r.Doubtful = "", false
	s.place.Number++
	if s.err = s.framing.cut(s, r); s.err != nil {
		if s.err != io.EOF { //nolint:errorlint // A source's error that wraps io.EOF is a failure.
			s.err = fmt.Errorf("%s: %w", s.place, s.err)
		}
		return
	}
	r.Place = s.place
	if s.count++; s.count <= int64(s.ends.header) {
		r.Skip = "header"
	}
}

func (s *Scanner) nextBeforeTrailer() (*Record, error) {
	for s.err == nil && len(s.ahead) <= s.ends.trailer {
		if s.read(); s.err == nil {
			s.current.Data, s.spare = append(s.spare[:0], s.current.Data...), nil
			s.ahead = append(s.ahead, s.current)
		} else if errors.Is(s.err, io.EOF) {
			s.markTrailer()
		}
	}
	if len(s.ahead) == 0 || s.err != nil && !errors.Is(s.err, io.EOF) {
		return nil, s.err
	}
	s.current = s.ahead[0]
	s.spare = s.current.Data
	s.ahead = append(s.ahead[:0], s.ahead[1:]...)
	return &s.current, nil
}

func (s *Scanner) markTrailer() {
	switch {
	case s.count < int64(s.ends.header+s.ends.trailer):
		s.err = fmt.Errorf("%w: it ends before its trailer; have it sent again", ErrCutOff)
	case !bytes.HasPrefix(s.ahead[0].Data, s.ends.prefix):
		s.err = fmt.Errorf("%s: %w: its trailer is missing; have it sent again, or check trailer_prefix", s.ahead[0].Place, ErrCutOff)
	}
	for i := range s.ahead {
		s.ahead[i].Skip = "trailer"
	}
}

// A Survey is how far a framing holds in a sample.
type Survey struct {
	Records           int
	Shortest, Longest int
	// Bytes counts up to the end of the last whole record.
	Bytes int
	// Stride is the greatest common divisor of the distances between records.
	Stride int
	// Err is nil when the framing holds to the end of the sample.
	Err error
}

// Survey tries a framing on a sample.
func (in *Input) Survey(framing Framing) Survey {
	sample := *in
	survey := Survey{Shortest: MaxLength}
	for s := NewScanner(&sample, framing, Ends{}); ; survey.Records++ {
		r, err := s.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, ErrSampleEnd) {
				survey.Err = err
			}
			return survey
		}
		survey.Shortest, survey.Longest = min(survey.Shortest, len(r.Data)), max(survey.Longest, len(r.Data))
		survey.Bytes = int(sample.offset - in.offset)
		for rest := survey.Bytes; rest > 0; {
			survey.Stride, rest = rest, survey.Stride%rest
		}
	}
}

// Proves reports whether a framing that checks each record's end has held too well for chance.
func (s Survey) Proves() bool {
	return s.Err == nil && s.Records > 0 || errors.Is(s.Err, ErrCutOff) && s.Records >= 3
}
