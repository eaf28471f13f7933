package target

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A row is a golden record on its way to one key.
type row struct {
	*Draft
	record Record
	member *model.SourceRecord
	cells  []connectors.Cell
	// sent has each attribute's value, with references in the system's keys.
	sent     map[string]string
	told     Told
	writings []model.Writing
	// differs says that the system lacks something in the row, and clears that it has a value where the row has none.
	differs bool
	clears  []string
}

func (r *row) compose(last Told, holds bool) error {
	if r.record.Retired && !r.marksRetired() {
		return connectors.Unfitf("", "it is retired, and no field can say so; give the target one with retired")
	}
	if err := r.fill(); err != nil {
		return err
	}
	for _, reading := range r.readings {
		if err := r.compare(reading, last); err != nil {
			return err
		}
	}
	if holds && !r.differs && !r.every && r.told.Retired == last.Retired {
		return nil
	}
	if r.Format.IDoc != nil {
		r.keepUnknown(last)
	}
	data, err := r.writer.Record(r.cells)
	if err != nil {
		return err
	}
	if r.Records = append(r.Records, data); r.record.Retired {
		r.Retirements++
	}
	if last.Row == "" || last.Retired != r.told.Retired || !slices.Equal(last.Values, r.told.Values) {
		r.Told = append(r.Told, r.told)
	}
	if r.writings != nil && r.OwnKeys() {
		r.Writings[r.member.ID] = r.writings
	}
	return nil
}

func (r *row) fill() (err error) {
	r.cells, r.sent = make([]connectors.Cell, len(r.columns)), make(map[string]string, len(r.Attributes))
	about := map[string]string{
		fromKey: r.member.Key, fromID: r.record.ID, fromToday: r.today.String(),
		fromValidFrom: r.member.Valid.From.String(), fromValidTo: r.member.Valid.To.String(),
	}
	for i, c := range r.columns {
		value := r.record.Values[c.From]
		switch {
		case r.record.Retired && c.Retired != "":
			r.cells[i].Text = c.Retired
		case c.attribute == nil:
			if c.unitOf == "" || r.record.Values[c.unitOf].Text != "" {
				r.cells[i].Text = c.Value
			}
		case !c.isValue:
			r.cells[i], err = c.cell(about[c.From])
		case r.record.Values == nil:
		case value.Hidden:
			err = connectors.Unfitf(c.Name, "the target's subject may not read %s's %s, and would overwrite it; allow that, or leave it out", r.Source, c.From)
		case c.attribute.To != "" && value.Text != "":
			if value.Text, err = r.translate(c, value.Text); err == nil {
				r.cells[i], err = c.cell(value.Text)
			}
		default:
			r.sent[c.From] = cmp.Or(value.Text, c.Default)
			r.cells[i], err = c.cell(value.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// translate returns the system's bare keys for some references. Of two keys for one record, it takes the one that the
// system already uses here, then the one that the golden value has, then the first.
func (r *row) translate(c *column, text string) (string, error) {
	source := cmp.Or(c.Source, r.Source)
	held, _ := r.member.Held(c.From, r.today)
	var keys, references []string
	for member := range strings.SplitSeq(text, model.ListSeparator) {
		reference := model.ParseReference(member)
		named, err := r.lookUp(c.attribute.To, reference)
		if err != nil {
			return "", err
		}
		key, best := "", 0
		if reference.Source == source {
			key, best = reference.Key, 2
		}
		for _, entry := range named.Keys {
			merit := 1
			if slices.ContainsFunc(strings.Split(held.Text, model.ListSeparator), func(h string) bool { return c.attribute.Alike(h, entry.String()) }) {
				merit = 4
			} else if entry.Canonical() == reference.Canonical() {
				merit = 3
			} else if entry.Retired != 0 {
				continue
			}
			if entry.Source == source && entry.Valid.Holds(r.today) && merit > best {
				key, best = entry.Key, merit
			}
		}
		if !r.OwnKeys() && c.Source == "" {
			key = named.ID
		}
		if key == "" {
			return "", connectors.Unfitf(c.Name, "%s has no key for its %s, %s; give it one with nayose act map-key", source, c.From, cmp.Or(named.ID, member))
		}
		if !slices.Contains(keys, key) {
			keys, references = append(keys, key), append(references, model.Reference{Source: source, Key: key}.String())
		}
	}
	r.sent[c.From] = strings.Join(references, model.ListSeparator)
	return strings.Join(keys, model.ListSeparator), nil
}

// compare works out what the row makes of one attribute in the system, and whether that is news there.
func (r *row) compare(reading reading, last Told) error {
	name := reading.Name
	text := r.sent[name]
	if reading.byFeed {
		var err error
		field := strings.Join(r.feed.Inputs(name), "+")
		if text, err = r.feed.ReadBack(name, func(field string) string { return r.cells[r.position[field]].Text }); err != nil {
			return connectors.Unfitf(field, "the feed %s could not read it back: %v", r.Feed, err)
		}
		if golden := cmp.Or(r.sent[name], r.record.Values[name].Text); reading.checked && golden != "" && !reading.Alike(golden, text) {
			return connectors.Unfitf(field, "%s is %q, and the feed %s would read it as %q", name, golden, r.Feed, text)
		}
	}
	held, echoed := r.member.Held(name, r.today)
	// The system has what it was last told, unless it has since made a change of its own.
	has := held.Text
	if i := slices.IndexFunc(last.Values, func(v ToldValue) bool { return v.Attribute == name }); i >= 0 {
		if v := last.Values[i]; echoed || v.Held == held.Text && v.Changed == held.Changed {
			has = v.Text
		}
	}
	r.told.Values = append(r.told.Values, ToldValue{name, text, held.Text, held.Changed})
	news := !reading.Alike(has, text)
	if r.differs = r.differs || news; has != "" {
		r.clears = append(r.clears, reading.from...)
	}
	if asHeld := reading.Alike(held.Text, text); news || echoed || !asHeld {
		w := model.Writing{Attribute: name, Text: text, At: r.now.Unix(), Again: asHeld && !news}
		for _, from := range reading.from {
			for _, source := range r.record.Values[from].Sources {
				w.Origins = append(w.Origins, model.Origin{Source: source, Attribute: from})
			}
		}
		r.writings = append(r.writings, w)
	}
	return nil
}

// keepUnknown has the system keep each field for which the hub has no value, unless it knows of one there to clear.
func (r *row) keepUnknown(last Told) {
	for i, c := range r.columns {
		clears := slices.Contains(r.clears, c.From) || c.Retired != "" && last.Retired
		if r.cells[i].Text == "" && !clears && r.sent[c.From] == "" {
			r.cells[i].Kind = connectors.Keep
		}
	}
}
