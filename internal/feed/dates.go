package feed

import (
	"errors"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// day returns a date. A mapper that is not configured has none.
func (m *mapper) day(in fields) (date model.Date, err error) {
	if m == nil {
		return 0, nil
	}
	text, err := m.text(in, false)
	if err == nil && text != "" {
		date, err = notation.ReadDate(text, m.feed.DateOrder, m.feed.zone)
	}
	return date, m.blame(in, err)
}

func (m *mapper) requiredDay(in fields) (model.Date, error) {
	date, err := m.day(in)
	if err == nil && date == 0 {
		err = m.blame(in, errors.New("the date is blank"))
	}
	return date, err
}

func (m *mapper) moment(in fields) (moment time.Time, err error) {
	text, err := m.text(in, false)
	if err == nil {
		moment, err = notation.ReadTime(text, m.feed.DateOrder, m.feed.zone)
	}
	return moment, m.blame(in, err)
}

// appendInstant appends the canonical text of a time, which is in UTC so that equal times have equal text, or nothing.
func (m *mapper) appendInstant(dst []byte, in fields) ([]byte, error) {
	moment, err := m.moment(in)
	if err != nil || moment.IsZero() {
		return dst, err
	}
	return moment.UTC().AppendFormat(dst, time.RFC3339), nil
}
