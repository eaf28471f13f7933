package store

import (
	"context"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// A WorkbookRequest says what a workbook shows.
type WorkbookRequest struct {
	Period string
	writeoff.Selection
	Language string
}

// A Workbook is built in the background, and kept.
type Workbook struct {
	ID      int64
	Request WorkbookRequest `gorm:"serializer:json"`
	// AskedBy, Claims and Owner are the subject as whom it is built, and Sight stands for what that subject saw.
	AskedBy string
	AskedAt int64
	Claims  access.Claims `gorm:"serializer:json"`
	Owner   bool
	Sight   string
	Status  string
	Percent int
	Cause   string
	// Revision, Path, Size and Hash are set once it is built.
	Revision model.Revision
	Path     string
	Size     int64
	Hash     string
}

// SaveWorkbook stores a workbook, and gives a new one its ID.
func (i Inbox) SaveWorkbook(ctx context.Context, w *Workbook) error {
	w.Cause = printable(w.Cause)
	return i.db.WithContext(ctx).Save(w).Error
}

// Workbook returns one workbook, or nil.
func (i Inbox) Workbook(ctx context.Context, id int64) (*Workbook, error) {
	return first[Workbook](i.db.WithContext(ctx).Where("id = ?", id))
}

// Workbooks returns up to limit of the workbooks of one sight, newest first. A before of zero starts at the newest.
func (i Inbox) Workbooks(ctx context.Context, sight string, before int64, limit int) ([]*Workbook, error) {
	query := i.db.WithContext(ctx).Where("sight = ?", sight).Order("id DESC").Limit(limit)
	if before != 0 {
		query = query.Where("id < ?", before)
	}
	return all[*Workbook](query)
}

// WorkbooksThatAre returns the IDs of the workbooks that have one of some statuses.
func (i Inbox) WorkbooksThatAre(ctx context.Context, statuses ...string) (ids []int64, err error) {
	err = i.db.WithContext(ctx).Raw("SELECT id FROM workbooks WHERE status IN ? ORDER BY id", statuses).Scan(&ids).Error
	return ids, err
}
