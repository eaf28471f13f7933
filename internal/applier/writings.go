package applier

import (
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// written returns what the hub has sent to the systems of some records.
func (c *Commit) written(entity *config.Entity, records []*record) (feed.Written, error) {
	writings, err := c.Tx.Writings(entity.Name, func() (ids []model.RecordID) {
		for _, r := range records {
			if !r.unstored {
				ids = append(ids, r.ID)
			}
		}
		return ids
	})
	return feed.Written{Writings: writings, Inseparable: entity.Inseparable}, err
}

// Write records the values that are about to be sent to a system, and folds their records again with them.
func (c *Commit) Write(entity string, writings map[model.RecordID][]model.Writing) error {
	if err := c.checkEngine(); err != nil || len(writings) == 0 {
		return err
	}
	w := c.on(entity)
	if err := w.refoldIDs(slices.Collect(maps.Keys(writings))); err != nil {
		return err
	}
	earlier, err := c.written(w.entity, w.dirty)
	if err != nil {
		return err
	}
	for _, r := range w.dirty {
		var after int64
		for _, change := range r.changes {
			after = max(after, change.Time)
		}
		for i := range writings[r.ID] {
			now := &writings[r.ID][i]
			now.After, now.Revision = after, c.Tx.Head.Revision
			// A full file says the same every night, which must not make a row every night.
			for _, last := range slices.Backward(earlier.Writings[r.ID]) {
				if last.Attribute == now.Attribute {
					if last.Text == now.Text && last.After == after && last.Again == now.Again {
						if now.Revision = last.Revision; !now.Again {
							now.At = last.At
						}
					}
					break
				}
			}
		}
	}
	if err := c.Tx.SaveWritings(entity, writings); err != nil {
		return err
	}
	return c.settle()
}
