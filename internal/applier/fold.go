package applier

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// fold works out each dirty record's values, and whether they changed. The new changes are stored meanwhile.
func (w *work) fold() error {
	if len(w.dirty) == 0 {
		return nil
	}
	claims, err := w.Tx.NotableClaims(w.entity.Name, slices.DeleteFunc(w.Config.FeedNames(), func(name string) bool {
		f := w.Config.Feeds[name]
		return f.Entity != w.entity.Name || !slices.ContainsFunc(w.dirty, func(r *record) bool { return r.Source == f.Source })
	}))
	if err != nil {
		return err
	}
	decisions, err := w.decisionsOn(w.dirty)
	if err != nil {
		return err
	}
	history := feed.NewHistory(w.Config.Feeds, claims)
	if len(w.dirty) > fewItems {
		history.Hasten()
	}
	if history.Written, err = w.written(w.entity, w.dirty); err != nil {
		return err
	}
	var saving errgroup.Group
	saving.Go(func() error { return w.Tx.AddChanges(w.unsaved...) })
	err = inParallel(w.dirty, func(records []*record) (err error) {
		var scratch []byte
		for _, r := range records {
			if r.now, err = history.Fold(r.ID, r.RecordKey, r.changes); err != nil {
				return err
			}
			r.now, r.changes = overlay(w.entity, r.ID, r.RecordKey, r.now, decisions[r.ID]), nil
			digest := store.Digest(r.now, &scratch)
			if r.changed, r.Digest = digest != r.Digest, digest; r.changed && r.now != nil {
				r.prepared = w.entity.Matcher.Prepare(r.now)
			}
		}
		return nil
	})
	err = errors.Join(err, saving.Wait())
	w.unsaved = nil
	return err
}

// decisionsOn returns the standing decisions on at least the given records.
func (w *work) decisionsOn(records []*record) (map[model.RecordID][]store.Decision, error) {
	if len(records) == 0 {
		return nil, nil
	}
	ids := make([]model.RecordID, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	all, err := w.Tx.Decisions(w.entity.Name, ids)
	return byRecord(all), err
}

func byRecord(decisions []store.Decision) map[model.RecordID][]store.Decision {
	found := map[model.RecordID][]store.Decision{}
	for _, d := range decisions {
		found[d.RecordID] = append(found[d.RecordID], d)
	}
	return found
}

// overlay adds what stewards decided to a folded record, which is nil if no source has sent it.
func overlay(entity *config.Entity, id model.RecordID, key model.RecordKey, r *model.SourceRecord, decisions []store.Decision) *model.SourceRecord {
	for _, d := range decisions {
		if r == nil && (d.Kind == store.Stated || d.Kind == store.Aliased) {
			r = &model.SourceRecord{ID: id, Reference: model.Reference{Source: key.Source, Key: key.Key}}
			if r.Alias = d.Kind == store.Aliased; r.Alias {
				r.Key, r.Valid = d.Value, model.Period{From: d.ValidFrom, To: d.ValidTo}
			}
		}
	}
	for _, d := range decisions {
		attribute := entity.Attributes.Named(d.Attribute)
		if r == nil || attribute == nil {
			continue
		}
		// A value waits while the configuration gives its attribute a type that it does not fit.
		if _, err := notation.ReadValue(attribute, d.Value); err != nil && d.Value != "" {
			continue
		}
		if d.Kind == store.Pinned {
			r.Pins = append(r.Pins, model.Pin{Attribute: d.Attribute, During: model.Period{From: d.ValidFrom, To: d.ValidTo}, Text: d.Value, Act: d.ActID})
		} else {
			r.Values = append(r.Values, model.Value{Attribute: d.Attribute, Text: d.Value})
			slices.SortFunc(r.Values, func(a, b model.Value) int { return strings.Compare(a.Attribute, b.Attribute) })
		}
	}
	return r
}
