package feed

import (
	"fmt"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// marks watches a file's decimal marks. A number such as 1.500 is read by the feed's mark, which is wrong by a factor
// of a thousand if the file was saved in another locale. Any 2,5 in the same file gives that away.
type marks struct {
	// assumed is the first number that reads both ways, and contrary the first that proves the other mark.
	assumed, contrary sighting
}

type sighting struct {
	field, text string
	place       connectors.Place
}

func (s sighting) String() string { return fmt.Sprintf("%q (%s, %s)", s.text, s.place, s.field) }

// heed refuses the file once it has both kinds of number, since rows before this one may have been misread.
func (k *marks) heed(figures []*mapper, in fields, place connectors.Place) error {
	for _, m := range figures {
		field := &in[m.slots[0]]
		if field.exact || notation.Unmarked(field.text) {
			continue
		}
		figure := field.text
		if m.units != nil {
			figure = withoutUnit(figure)
		}
		mark, proved := notation.MarkOf(figure, m.mark, m.attribute.Places())
		var first *sighting
		switch {
		case mark == 0, proved && (mark == ',') == (m.mark == ','):
			continue
		case proved:
			first = &k.contrary
		default:
			first = &k.assumed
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

// merge adds what a later run of the file has shown up to a place.
func (k *marks) merge(later *marks, upTo int64) error {
	if k.assumed.text == "" && later.assumed.place.Number <= upTo {
		k.assumed = later.assumed
	}
	if k.contrary.text == "" && later.contrary.place.Number <= upTo {
		k.contrary = later.contrary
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
