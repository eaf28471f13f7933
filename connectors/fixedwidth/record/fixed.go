package record

import (
	"bytes"
	"fmt"
)

// Fixed frames records of one length. They may hold any byte.
type Fixed struct {
	Length int
	// LineEnd follows each record but perhaps the last. It is usually empty.
	LineEnd string
}

func (f Fixed) cut(s *Scanner, r *Record) error {
	size := f.Length + len(f.LineEnd)
	rest := s.in.peek(size)
	if len(rest) < f.Length {
		if s.in.finished(rest) {
			return s.in.err
		}
		return s.in.ended("its last record has %d of %d bytes; have it sent again, or check that the layout gives the record's length",
			len(rest), f.Length)
	}
	after := rest[f.Length:min(size, len(rest))]
	if string(after) != f.LineEnd && !s.in.finished(rest[f.Length:]) {
		return fmt.Errorf("% X stands where the line should end, after %d bytes; the file is damaged or has another layout", after, f.Length)
	}
	r.Data = s.in.take(f.Length + len(after))[:f.Length]
	return nil
}

// Terminated returns the framing of a sample in which a line end follows every length bytes.
func (in *Input) Terminated(length int) (Fixed, bool) {
	for _, end := range []string{"\r\n", "\n", "\r\x25", "\r\x15", "\x25", "\x15"} {
		f := Fixed{length, end}
		if rest := in.From(length); bytes.HasPrefix(rest.window, []byte(end)) && in.Survey(f).Proves() {
			return f, true
		}
	}
	return Fixed{}, false
}

// Measured frames records whose length only their content tells.
type Measured struct {
	Longest int
	// Measure returns the length, at least 1, of the record that data starts with. It may exceed len(data).
	Measure func(data []byte) (int, error)
}

func (m Measured) cut(s *Scanner, r *Record) error {
	rest := s.in.peek(m.Longest)
	if len(rest) == 0 {
		return s.in.err
	}
	length, err := m.Measure(rest[:min(len(rest), m.Longest)])
	switch {
	case err == nil && length <= len(rest):
		r.Data = s.in.take(length)
		return nil
	case s.in.finished(rest):
		return s.in.err
	case err != nil:
		return err
	}
	return s.in.ended("it ends %d bytes into its last record; have it sent again", len(rest))
}
