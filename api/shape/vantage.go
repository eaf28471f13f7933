package shape

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Vantage is the revision and the business date from which records are read.
type Vantage struct {
	View *hub.View
	// Day is zero for today.
	Day model.Date
}

// VantageAt returns the vantage of a revision or, given none, of the newest.
func VantageAt(newest *hub.View, knownAt *model.Revision, day model.Date) (Vantage, error) {
	if knownAt == nil || *knownAt == newest.Revision() {
		return Vantage{newest, day}, nil
	}
	past, err := newest.At(*knownAt)
	return Vantage{past, day}, err
}

// Resume returns the vantage from which a list of records goes on, and the hub's own position in it. A cursor keeps the
// vantage of the first page, so knownAt and day may be left out beside it but may not differ.
func Resume(newest *hub.View, cursor string, knownAt *model.Revision, day model.Date) (at Vantage, position string, err error) {
	if cursor == "" {
		at, err = VantageAt(newest, knownAt, day)
		return at, "", err
	}
	text, malformed := base64.RawURLEncoding.DecodeString(cursor)
	revisionText, rest, _ := strings.Cut(string(text), " ")
	dayText, position, _ := strings.Cut(rest, " ")
	revision, err := strconv.ParseInt(revisionText, 10, 64)
	heldDay, _ := model.ParseDate(dayText) // A day that is not one fails the comparison below.
	switch {
	case malformed != nil || err != nil || heldDay.String() != dayText || position == "":
		return at, "", Invalid("%q is not a cursor of this list", cursor)
	case knownAt != nil && *knownAt != model.Revision(revision):
		return at, "", Invalid("the cursor reads revision %d, not %d; leave knownAt out, or start again with no cursor", revision, *knownAt)
	case day != 0 && day != heldDay:
		return at, "", Invalid("the cursor was not made for %s; leave validOn out, or start again with no cursor", day)
	}
	at, err = VantageAt(newest, new(model.Revision(revision)), heldDay)
	return at, position, err
}

// Page returns records with cursors that resume from this vantage.
func (at Vantage) Page(hits []hub.Hit, more bool) Page[hub.Hit] {
	return pageOf(hits, more, func(hit hub.Hit) string {
		return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s %s", at.View.Revision(), at.Day, hit.Cursor))
	})
}

// References returns the keys that a value names: one for a reference, and any number for a list of them.
func References(value hub.Value) []model.Reference {
	if value.Text == "" || value.Attribute.To == "" {
		return nil
	}
	return Each(strings.Split(value.Text, model.ListSeparator), model.ParseReference)
}

// Targets are the visible records that keys name.
type Targets map[model.Reference]*hub.Match

// Follow reads, all at once, what the records' attribute names in an entity. One that the subject may not read holds
// no targets.
func (at Vantage) Follow(records []*hub.Record, attribute, to string) (Targets, error) {
	targets := Targets{}
	if _, err := at.View.Entity(to); err != nil {
		return targets, nil
	}
	for _, record := range records {
		value := record.Value(attribute, at.Day)
		for _, key := range References(value) {
			if value.Attribute.To == to {
				targets[key] = nil
			}
		}
	}
	keys := slices.Collect(maps.Keys(targets))
	matches, err := at.View.ByKey(to, at.Day, keys...)
	for i, match := range matches {
		targets[keys[i]] = match
	}
	return targets, err
}

// Of returns the records that a value names, in its order and each once.
func (t Targets) Of(value hub.Value) (matches []*hub.Match) {
	seen := map[string]bool{}
	for _, key := range References(value) {
		if match := t[key]; match != nil && !seen[match.ID] {
			matches, seen[match.ID] = append(matches, match), true
		}
	}
	return matches
}
