package store

import (
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Correction is a steward's answer to a fault in a feed.
type Correction struct {
	ActID           model.ActID `gorm:"primaryKey;autoIncrement:false"`
	Feed, Signature string
	Correction      feed.Correction `gorm:"serializer:json"`
	Withdrawn       model.ActID
}

// SaveCorrection stores a new or withdrawn correction.
func (t *Tx) SaveCorrection(c *Correction) error { return t.db.Save(c).Error }

// CorrectionOf returns the standing correction that an act made, or nil.
func (t *Tx) CorrectionOf(act model.ActID) (*Correction, error) {
	return first[Correction](t.db.Where("act_id = ? AND withdrawn = 0", act))
}

// Corrections returns a feed's standing corrections. Of two for one fault, the newer holds.
func (t *Tx) Corrections(name string) (feed.Corrections, error) {
	rows, err := all[Correction](t.db.Where("feed = ? AND withdrawn = 0", name).Order("act_id"))
	corrections := make(feed.Corrections, len(rows))
	for _, row := range rows {
		corrections[row.Signature] = row.Correction
	}
	return corrections, err
}
