package store

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
)

// The statuses of a step.
const (
	StepStarted = "started"
	StepDone    = "done"
	StepRetired = "retired"
)

// A ReconciliationStep is one durable piece of a day's reconciliation, and the file that it wrote.
type ReconciliationStep struct {
	Path           string `gorm:"primaryKey"`
	Reconciliation string
	Day            model.Date
	Name           string
	// Inputs tells what it was worked out from, and Output what it came to.
	Inputs, Output string
	Status         string
	ChangedAt      int64
}

// ReconciliationSteps returns a reconciliation's steps.
func (i Inbox) ReconciliationSteps(ctx context.Context, name string) ([]*ReconciliationStep, error) {
	return all[*ReconciliationStep](i.signIns.WithContext(ctx).Where("reconciliation = ?", name))
}

// SaveSteps gives steps a status.
func (i Inbox) SaveSteps(ctx context.Context, status string, steps ...*ReconciliationStep) error {
	if len(steps) == 0 {
		return nil
	}
	for _, step := range steps {
		step.Status, step.ChangedAt = status, time.Now().Unix()
	}
	return i.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(steps).Error
}

// DropStep forgets a step whose file is gone.
func (i Inbox) DropStep(ctx context.Context, step *ReconciliationStep) error {
	return i.db.WithContext(ctx).Delete(step).Error
}

// A ReconciledDay is one day's results.
type ReconciledDay struct {
	Reconciliation string     `gorm:"primaryKey"`
	Day            model.Date `gorm:"primaryKey;autoIncrement:false"`
	// Rules and Inputs tell what they were worked out under and from.
	Rules, Inputs string
	Revision      model.Revision
	FinishedAt    int64
	// Findings is the file of the payments that were judged one by one, and Rest that of the others' totals by machine.
	Findings, Rest string
	Totals         reconcile.Totals `gorm:"serializer:json"`
}

// ReconciledDays returns a reconciliation's results in a period, in order.
func (i Inbox) ReconciledDays(ctx context.Context, name string, period model.Period) ([]*ReconciledDay, error) {
	query := i.signIns.WithContext(ctx).Where("reconciliation = ? AND day >= ?", name, int64(period.From))
	if period.To != 0 {
		query = query.Where("day <= ?", int64(period.To))
	}
	return all[*ReconciledDay](query.Order("day"))
}

// SaveReconciledDay shows a day's results in place of any that it had.
func (i Inbox) SaveReconciledDay(ctx context.Context, day *ReconciledDay) error {
	return i.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(day).Error
}

// A Notice says that a payment was corrected, or that its correction no longer holds.
type Notice struct {
	ID                int64 `gorm:"primaryKey;autoIncrement:false"`
	Reconciliation    string
	Day               model.Date
	Payment           []byte
	Withdrawn, Stands bool
	Revision          model.Revision
	MadeAt            int64
	// Correction is JSON.
	Correction string
}

// StandingNotices returns up to limit of the corrections that stand on a day, in the order of their keys after one.
func (i Inbox) StandingNotices(ctx context.Context, name string, day model.Date, after []byte, limit int) ([]*Notice, error) {
	query := i.signIns.WithContext(ctx).Where("stands AND reconciliation = ? AND day = ?", name, int64(day))
	if after != nil {
		query = query.Where(clause.Gt{Column: "payment", Value: after})
	}
	return all[*Notice](query.Order("payment").Limit(limit))
}

// AddNotices appends notices, and in the same transaction ends those that they replace.
func (i Inbox) AddNotices(ctx context.Context, notices []*Notice, replaced []int64) error {
	return i.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		var last int64
		if err := db.Raw("UPDATE notice_head SET id = id + ? RETURNING id", len(notices)).Row().Scan(&last); err != nil {
			return err
		}
		for n, notice := range notices {
			notice.ID, notice.Stands, notice.MadeAt = last-int64(len(notices)-1-n), !notice.Withdrawn, time.Now().Unix()
		}
		if len(replaced) > 0 {
			if err := db.Exec("UPDATE notices SET stands = FALSE WHERE id IN ?", replaced).Error; err != nil {
				return err
			}
		}
		return db.Create(notices).Error
	})
}

// NoticesAfter returns up to limit notices that follow one, in order.
func (i Inbox) NoticesAfter(ctx context.Context, id int64, limit int) ([]*Notice, error) {
	return all[*Notice](i.signIns.WithContext(ctx).Where("id > ?", id).Order("id").Limit(limit))
}

// LastNotice returns the ID of the newest notice.
func (i Inbox) LastNotice(ctx context.Context) (id int64, err error) {
	err = i.signIns.WithContext(ctx).Raw("SELECT id FROM notice_head").Row().Scan(&id)
	return id, err
}
