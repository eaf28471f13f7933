package store

import "github.com/nayose-mdm/nayose/domain/model"

// A Part is one Parquet file of the ledger: one load's movements of one day and class.
type Part struct {
	Path     string `gorm:"primaryKey"`
	LoadID   model.LoadID
	Feed     string
	Day      model.Date
	WriteOff bool
	Total    int64
}

// SaveParts makes parts a load's share of the ledger, in place of any that it had.
func (t *Tx) SaveParts(load model.LoadID, parts []Part) error {
	if err := t.db.Exec("DELETE FROM parts WHERE load_id = ?", load).Error; err != nil || len(parts) == 0 {
		return err
	}
	return t.db.Create(parts).Error
}

// Parts returns the parts of some feeds, those of undone loads too.
func (t *Tx) Parts(feeds ...string) ([]Part, error) {
	return all[Part](t.db.Where("feed IN ?", feeds).Order("day, path"))
}
