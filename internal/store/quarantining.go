package store

import (
	"cmp"
	"math"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Quarantining returns up to limit of the standing loads of some feeds that have quarantined rows, newest first. A zero
// before starts at the newest. It steps through the quarantine's key from load to load, so neither the number of loads
// nor that of rows adds to its cost.
func (t *Tx) Quarantining(feeds []string, before model.LoadID, limit int) (ids []model.LoadID, err error) {
	err = t.db.Raw(`WITH RECURSIVE faulty (id) AS (
			SELECT max(load_id) FROM quarantine WHERE load_id < ?
			UNION ALL SELECT (SELECT max(load_id) FROM quarantine WHERE load_id < faulty.id) FROM faulty WHERE faulty.id IS NOT NULL)
		SELECT loads.id FROM faulty CROSS JOIN loads WHERE loads.id = faulty.id AND feed IN ? AND NOT undone ORDER BY loads.id DESC LIMIT ?`,
		cmp.Or(before, math.MaxInt64), feeds, limit).Scan(&ids).Error
	return ids, err
}
