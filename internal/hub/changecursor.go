package hub

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
)

// sight differs between two doors through which some record looks different.
func (d *door) sight() string { return d.grants.Sight(d.entityShapes()) }

func (d *door) entityShapes() []access.Shape {
	shapes := make([]access.Shape, len(d.config.Entities))
	for i, entity := range d.config.Entities {
		shapes[i] = access.Shape{Entity: entity.Name, Scoped: entity.Scoped(), Attributes: entity.Attributes}
	}
	return shapes
}

// changeCursor is a version's number, with the sight of the subject that has come so far. It also names the hub's last
// restore and, before the horizon, that.
func (v *View) changeCursor(number int64, sight string) string {
	cursor, head := strconv.FormatInt(number, 10)+"-"+sight, v.tx.Head
	if head.Restored != 0 {
		cursor += "." + v.era()
	}
	if number < head.HorizonVersion {
		cursor += "~" + strconv.FormatInt(head.HorizonVersion, 10)
	}
	return cursor
}

// era is blank until the hub has been put back to an earlier state, and then differs each time.
func (v *View) era() string {
	if v.tx.Head.Restored == 0 {
		return ""
	}
	return strconv.FormatInt(v.tx.Head.Restored, 36)
}

func (v *View) cursorAt(number int64) string { return v.changeCursor(number, v.sight()) }

// LatestCursor returns the cursor from which the change feed holds only what happens after this view's revision.
func (v *View) LatestCursor() string { return v.cursorAt(v.tx.Head.LastVersion) }

func (v *View) readCursor(cursor string) (int64, error) {
	const anew = "drop the copy, and read the feed again from no cursor"
	text, horizon, _ := strings.Cut(cmp.Or(cursor, "0"), "~")
	text, era, _ := strings.Cut(text, ".")
	text, sight, stamped := strings.Cut(text, "-")
	number, err := strconv.ParseInt(text, 10, 64)
	switch head := v.tx.Head; {
	case err == nil && number == 0:
		return 0, nil
	case err == nil && head.Restored != 0 && era != v.era():
		return 0, fail(Conflict, "the hub has been restored from a backup since the cursor %s was given, so a copy may hold changes that the hub has lost; %s", cursor, anew)
	case err != nil || number > head.LastVersion || era != v.era():
		return 0, fail(Invalid, "%q is not a cursor of this hub's change feed", cursor)
	case number < head.HorizonVersion && horizon != strconv.FormatInt(head.HorizonVersion, 10):
		return 0, fail(Conflict, "retention has removed events that follow the cursor %s; %s", cursor, anew)
	}
	if !stamped {
		if sight, err = v.sightAt(number); err != nil {
			return 0, err
		}
	}
	if sight != v.sight() {
		return 0, fail(Conflict, "what %s may read has changed since the cursor %s was given, so a copy kept from the feed is no longer right; %s",
			v.caller.Name(), cursor, anew)
	}
	return number, nil
}

// sightAt returns the caller's sight when a version was made, which is all that is known of a bare number.
func (v *View) sightAt(number int64) (string, error) {
	revision, err := v.tx.RevisionOfVersion(number)
	if revision == nil {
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
