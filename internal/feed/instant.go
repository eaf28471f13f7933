package feed

import "time"

// instant returns the canonical text of a time, which is in UTC so that equal times have equal text, or nothing.
func (m *mapper) instant(in fields) (string, error) {
	moment, err := m.moment(in)
	if err != nil || moment.IsZero() {
		return "", err
	}
	return moment.UTC().Format(time.RFC3339), nil
}
