package fixedwidth

import (
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

type share struct {
	*reader
	whole *reader
	run   record.Run
}

// Share implements connectors.Sharer.
func (r *reader) Share() connectors.Share {
	s := &share{whole: r}
	s.reader = r.newReader(&s.run)
	s.padded = r.padded
	return s
}

func (s *share) Take(size int) bool {
	more := s.run.Fill(s.whole.records, size)
	s.confirmed = s.whole.confirmed
	// The next run must know whether this one confirms the code page, which only a line that is not UTF-8 can do.
	for i := 0; !s.whole.confirmed && i < len(s.run.Records); i++ {
		if rec := &s.run.Records[i]; !utf8.Valid(rec.Data) {
			_, _ = s.whole.decode(rec) // The share meets the same error.
		}
	}
	return more
}
