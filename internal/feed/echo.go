package feed

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Written is what the hub has sent to the systems of an entity's records.
type Written struct {
	// Writings has each record's, oldest first.
	Writings map[model.RecordID][]model.Writing
	// Inseparable reports whether one attribute means nothing without another, as a cost and the units that it is for.
	Inseparable func(a, b string) bool
}

// An echoing tells a record's echoes from its source's own changes.
type echoing struct {
	inseparable func(a, b string) bool
	// waiting are the writings that have not come back yet.
	waiting []model.Writing
	// changed are the attributes that the source itself has changed in this row.
	changed []string
}

// isEcho reports whether a value is one that the hub wrote, and keeps the record's echoes up to date.
func (f *folding) isEcho(attribute *model.Attribute, value model.Value, step step) bool {
	day := model.LastDate
	if attribute.Dated {
		day = cmp.Or(value.From, step.day())
	}
	own, ownText := f.record.On(value.Attribute, day), ""
	if own != nil && (value.From == 0 || own.From == value.From) {
		ownText = own.Text
	}
	at, echoed := slices.BinarySearchFunc(f.record.Echoes, value, func(a model.Echo, b model.Value) int {
		return cmp.Or(strings.Compare(a.Attribute, b.Attribute), cmp.Compare(a.From, b.From))
	})
	asBefore := attribute.Alike(ownText, value.Text)
	switch {
	case !echoed && asBefore:
		return false
	case echoed && attribute.Alike(f.record.Echoes[at].Text, value.Text):
		return true
	case echoed:
		f.record.Echoes = slices.Delete(f.record.Echoes, at, at+1)
	}
	if origins, ours := f.echoing.explain(attribute, value, step); ours {
		if !asBefore {
			f.record.Echoes = slices.Insert(f.record.Echoes, at, model.Echo{Value: value, Origins: origins})
		}
		return true
	}
	// A person who puts the old value back has changed it anew.
	if asBefore && ownText != "" {
		own.Load, own.Changed = value.Load, value.Changed
	}
	f.echoing.changed = append(f.echoing.changed, value.Attribute)
	// What the hub only repeated before this change cannot undo it.
	f.echoing.waiting = slices.DeleteFunc(f.echoing.waiting, func(w model.Writing) bool {
		return w.Again && w.Attribute == value.Attribute && w.At < step.Time
	})
	return false
}

// explain finds the oldest writing that a change can be the echo of, and uses it up with those that it overtook. The two
// clocks are never compared, and the source's only by the day, since many files have no finer time.
func (e *echoing) explain(attribute *model.Attribute, value model.Value, step step) (origins []model.Origin, found bool) {
	last := -1
	for i, w := range e.waiting {
		if w.Attribute != value.Attribute {
			continue
		}
		// A row that starts before the writing was made is the source's own history.
		if attribute.Alike(w.Text, value.Text) && step.feed.dayOf(w.After) <= step.day() && (value.From == 0 || step.feed.dayOf(w.At) <= value.From) {
			if last = i; !found {
				origins, found = w.Origins, true
			}
		} else if found {
			break
		}
	}
	if found && value.From == 0 {
		newest := e.waiting[last].Revision
		e.waiting = slices.DeleteFunc(e.waiting, func(w model.Writing) bool {
			return w.Attribute == value.Attribute && w.Revision <= newest && w.After < step.Time
		})
	}
	return origins, found
}

// adoptInseparable makes the source's own those echoes without which a number that it changed would mean another thing.
func (f *folding) adoptInseparable(step step, day model.Date) {
	f.record.Echoes = slices.DeleteFunc(f.record.Echoes, func(echo model.Echo) bool {
		i := slices.IndexFunc(step.feed.byName, func(m *mapper) bool { return m.attribute.Name == echo.Attribute })
		adopted := i >= 0 && echo.From == day && slices.ContainsFunc(f.echoing.changed, func(changed string) bool {
			return changed != echo.Attribute && f.echoing.inseparable(changed, echo.Attribute)
		})
		if adopted {
			echo.Load, echo.Changed = step.load, step.Time
			f.take(step.feed.byName[i].attribute, echo.Value, step)
		}
		return adopted
	})
	f.echoing.changed = f.echoing.changed[:0]
}
