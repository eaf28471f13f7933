package feed

import "time"

// appendInstant appends the canonical text of a time, which is in UTC so that equal times have equal text, or nothing.
func (m *mapper) appendInstant(dst []byte, in fields) ([]byte, error) {
	moment, err := m.moment(in)
	if err != nil || moment.IsZero() {
		return dst, err
	}
	return moment.UTC().AppendFormat(dst, time.RFC3339), nil
}
