package feed

import (
	"fmt"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// marks watches a file's decimal marks. A number such as 1.500 is read by the feed's mark, which is wrong by a factor
// of a thousand if the file was saved in another locale. Any 2,5 in the same file gives that away.
type marks struct {
	// assumed is the first number that reads both ways, and contrary the first that proves the other mark.
	assumed, contrary sighting
	// guessed is the first that the attribute could hold in either reading, and confirmed says that another number shows
	// the assumed mark to be the file's.
	guessed   sighting
	confirmed bool
	// These have a bit for each field: that one of its numbers was guessed, and that one has a comma or no mark at all. A
	// field whose every number has a point and three digits is written with fixed decimals, as SAP writes quantities.
	guessedIn, unevenIn uint64
}

type sighting struct {
	field, text string
	place       connectors.Place
}

func (s sighting) String() string { return fmt.Sprintf("%q (%s, %s)", s.text, s.place, s.field) }

// heed refuses the file once it has both kinds of number, since rows before this one may have been misread.
func (k *marks) heed(figures []*mapper, in fields, place connectors.Place) error {
	for i, m := range figures {
		field, bit := &in[m.slots[0]], uint64(1)<<(i%64)
		if field.exact || notation.Unmarked(field.text) {
			k.noteUneven(m, field.text, bit)
			continue
		}
		figure := m.figureOf(field.text)
		mark, proved := notation.MarkOf(figure, m.mark, m.attribute.Places())
		var first *sighting
		switch {
		case mark == 0:
			k.noteUneven(m, field.text, bit)
			continue
		case proved && (mark == ',') == (m.mark == ','):
			k.confirmed = true
			continue
		case proved:
			first = &k.contrary
		default:
			first = &k.assumed
			if m.mark == 0 && !k.confirmed {
				if k.guessedIn |= bit; strings.Contains(figure, ",") {
					k.unevenIn |= bit
				}
				if k.confirmed = !fitsBothWays(figure, m.attribute); k.guessed.text == "" {
					k.guessed = sighting{m.Field[0], strings.Clone(field.text), place}
				}
			}
		}
		if first.text == "" {
			*first = sighting{m.Field[0], strings.Clone(field.text), place}
		}
		if err := k.judge(); err != nil {
			return err
		}
	}
	return nil
}

// noteUneven marks a field that has a number without fixed decimals. What is no number says nothing of the others.
func (k *marks) noteUneven(m *mapper, text string, bit uint64) {
	if k.unevenIn&bit != 0 || text == "" {
		return
	}
	if _, err := notation.ReadNumber(m.figureOf(text), m.mark, m.attribute.Places()); err == nil {
		k.unevenIn |= bit
	}
}

// fitsBothWays reports whether a number that reads with a decimal point would fit its attribute with a decimal comma too.
// Quantities are often written with three decimals whatever they need, as in 24,000 for 24, but money is not.
func fitsBothWays(figure string, a *model.Attribute) bool {
	n, err := notation.ReadNumber(figure, ',', a.Places())
	if err == nil {
		_, err = n.At(a.Places())
	}
	return err == nil && (a.Type != model.TypeMoney || a.Places() >= 3)
}

// guess returns the place of a number whose decimal mark nothing in the file confirms, if there is one.
func (k *marks) guess() string {
	if k.confirmed || k.guessedIn&k.unevenIn == 0 {
		return ""
	}
	return fmt.Sprintf("%s, %s", k.guessed.place, k.guessed.field)
}

// checkMarks holds a file whose numbers could all be a thousand times what they seem, or a thousandth. Programs write JSON
// with a point in every locale.
func (f *Feed) checkMarks(account *Account) error {
	if account.GuessedMark == "" || f.Format.JSON != nil || f.Format.Kafka != nil {
		return nil
	}
	return Doubt{cause: "no number in it shows whether the mark at " + account.GuessedMark + " is a decimal mark or a thousands separator; " +
		"set the feed's decimal_mark, or release it if its decimal mark is the point"}
}

// merge adds what a later run of the file has shown up to a place.
func (k *marks) merge(later *marks, upTo int64) error {
	if k.assumed.text == "" && later.assumed.place.Number <= upTo {
		k.assumed = later.assumed
	}
	if k.contrary.text == "" && later.contrary.place.Number <= upTo {
		k.contrary = later.contrary
	}
	k.guessedIn, k.unevenIn = k.guessedIn|later.guessedIn, k.unevenIn|later.unevenIn
	if k.confirmed = k.confirmed || later.confirmed; k.guessed.text == "" {
		k.guessed = later.guessed
	}
	return k.judge()
}

func (k *marks) judge() error {
	if k.assumed.text == "" || k.contrary.text == "" {
		return nil
	}
	return fmt.Errorf("%s has another decimal mark than the feed's, so %s could be misread by a factor of 1,000; "+
		"set the feed's decimal_mark, or write the file's numbers one way", k.contrary, k.assumed)
}
