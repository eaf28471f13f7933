package model

import (
	"slices"
	"strings"
)

// An Origin is where a value that the hub wrote to a system first came from.
type Origin struct{ Source, Attribute string }

// A Writing is a value that the hub sent to a system for one of its records. It explains one later change.
type Writing struct {
	// Revision recorded it, and orders a record's writings.
	Revision Revision
	// Text is what the system's feeds will read, and blank where the hub cleared the value.
	Attribute, Text string
	Origins         []Origin
	// At is the hub's time of writing. After is the system's own time of the record's last change known by then.
	At, After int64
	// Again says that the system already held the value as an echo.
	Again bool
}

// An Echo is a written value that a system has sent back. It is no value of that system, so it takes no part in
// matching or survivorship, and the value that the system had before still stands.
type Echo struct {
	Value
	Origins []Origin
}

// Held returns what the source itself shows for an attribute on a day, and whether that is an echo.
func (r *SourceRecord) Held(attribute string, day Date) (held Value, echoed bool) {
	if own := r.On(attribute, day); own != nil {
		held = *own
	}
	for _, echo := range r.Echoes {
		if echo.Attribute == attribute && echo.From <= day && (echo.From >= held.From || echo.From == 0 && echo.Changed >= held.Changed) {
			held, echoed = echo.Value, true
		}
	}
	return held, echoed
}

// oneSpelling undoes what IBM's and Windows' code pages do to the characters on which they disagree.
var oneSpelling = strings.NewReplacer("\u301C", "\uFF5E", "\u2212", "\uFF0D", "\u2014", "\u2015", "\u2016", "\u2225", "\u00A6", "\uFFE4", "\u00A5", `\`, "\u203E", "~")

// Alike reports whether two values differ at most as a trip through another system makes them: in leading zeros, or in
// the code points of one character.
func (a *Attribute) Alike(x, y string) bool {
	if x == y || a.Numeric() {
		return x == y
	}
	plain := func(text string) []string {
		members := strings.Split(oneSpelling.Replace(text), ListSeparator)
		for i, member := range members {
			if a.To != "" {
				members[i] = ParseReference(member).Canonical().String()
			} else if members[i] = CanonicalKey(member); members[i] == "0" && len(member) > 1 {
				members[i] = ""
			}
		}
		slices.Sort(members)
		return members
	}
	return slices.Equal(plain(x), plain(y))
}
