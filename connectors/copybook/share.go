package copybook

import (
	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

type share struct {
	*reader
	whole record.Source
	run   record.Run
}

// Share implements connectors.Sharer.
func (r *reader) Share() connectors.Share {
	s := &share{whole: r.records}
	s.reader = newReader(r.plan, &s.run, r.wanted)
	return s
}

func (s *share) Take(size int) bool { return s.run.Fill(s.whole, size) }
