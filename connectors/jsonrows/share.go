package jsonrows

import (
	"cmp"
	"errors"
	"io"

	"github.com/nayose-mdm/nayose/connectors"
)

// A share is a reader whose source is a run of copied rows.
type share struct {
	*reader
	whole *reader
	texts []text
	data  []byte
	read  int
	end   error
}

// Share implements connectors.Sharer.
func (r *reader) Share() connectors.Share {
	s := &share{whole: r}
	// Only the whole file can lack a field, so to a share every field is optional.
	s.reader = newReader(s, newBinder(r.binder.want, r.binder.want, r.binder.partial))
	return s
}

func (s *share) Take(size int) bool {
	s.texts, s.data, s.read, s.end = s.texts[:0], s.data[:0], 0, io.EOF
	for len(s.data)+16*len(s.texts) < size {
		t, err := s.whole.source.next()
		if err != nil {
			if s.end = err; errors.Is(err, io.EOF) {
				s.end = cmp.Or(s.whole.binder.checkAllSeen(), err)
			}
			return false
		}
		start := len(s.data)
		s.data = append(s.data, t.raw...)
		s.texts = append(s.texts, text{s.data[start:len(s.data):len(s.data)], t.place, t.open})
		if len(s.whole.binder.unseen) > 0 {
			_, _ = s.whole.decode(t) // The share meets the same error.
		}
	}
	return true
}

func (s *share) next() (text, error) {
	if s.read == len(s.texts) {
		return text{}, s.end
	}
	s.read++
	return s.texts[s.read-1], nil
}
