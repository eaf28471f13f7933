package hub

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
)

// sight differs between two doors through which some record looks different.
func (d *door) sight() string {
	shapes := make([]access.Shape, len(d.config.Entities))
	for i, entity := range d.config.Entities {
		shapes[i] = access.Shape{Entity: entity.Name, Scoped: entity.Scoped(), Attributes: entity.Attributes}
	}
	return d.grants.Sight(shapes)
}

// changeCursor is a version's number, with the sight of the subject that has come so far.
func changeCursor(number int64, sight string) string {
	return strconv.FormatInt(number, 10) + "-" + sight
}

func (v *View) cursorAt(number int64) string { return changeCursor(number, v.sight()) }

// LatestCursor returns the cursor from which the change feed holds only what happens after this view's revision.
func (v *View) LatestCursor() string { return v.cursorAt(v.tx.Head.LastVersion) }

func (v *View) readCursor(cursor string) (int64, error) {
	text, sight, stamped := strings.Cut(cmp.Or(cursor, "0"), "-")
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number > v.tx.Head.LastVersion {
		return 0, fail(Invalid, "%q is not a cursor of this hub's change feed", cursor)
	}
	if number == 0 {
		return 0, nil
	}
	if !stamped {
		if sight, err = v.sightAt(number); err != nil {
			return 0, err
		}
	}
	if sight != v.sight() {
		return 0, fail(Conflict, "what %s may read has changed since the cursor %s was given, so a copy kept from the feed is no longer right; "+
			"drop the copy, and read the feed again from no cursor", v.caller.Name(), cursor)
	}
	return number, nil
}

// sightAt returns the caller's sight when a version was made, which is all that is known of a bare number.
func (v *View) sightAt(number int64) (string, error) {
	revision, err := v.tx.RevisionOfVersion(number)
	if err != nil {
		return "", err
	}
	then, err := v.tx.Configuration(revision.Configuration)
	if err != nil {
		return "", err
	}
	d, err := v.caller.door(then.Config)
	if err != nil {
		return "", err
	}
	return d.sight(), nil
}
