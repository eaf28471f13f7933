package store

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// An Act is what a steward asked for. Times are Unix seconds.
type Act struct {
	ID      model.ActID
	Kind    string
	Entity  string
	Request Request `gorm:"serializer:json"`
	Reason  string
	Actor   string
	MadeAt  int64
	// Reviewer approved or rejected it.
	Reviewer string
	Status   Status
	Cause    string
}

// A Request holds an act's particulars. Each kind of act uses some of them.
type Request struct {
	// Seen is the revision at which the steward looked. The act is stale if its golden records have changed since.
	Seen    model.Revision   `json:"seen"`
	Goldens []model.GoldenID `json:"goldens,omitempty"`
	// Keys are the records to take out of a golden record, or the key to map to one.
	Keys []model.RecordKey `json:"keys,omitempty"`
	// Values are canonical, by attribute.
	Values map[string]string `json:"values,omitempty"`
	During model.Period      `json:"during,omitzero"`
	// Load and Row are the quarantined row that Correction answers.
	Load       model.LoadID    `json:"load,omitempty"`
	Row        int64           `json:"row,omitempty"`
	Signature  string          `json:"signature,omitempty"`
	Correction feed.Correction `json:"correction,omitzero"`
	// Undoes is the act to take back.
	Undoes model.ActID `json:"undoes,omitempty"`
}

// AddAct records an act and gives it its ID.
func (i Inbox) AddAct(ctx context.Context, act *Act) error {
	act.MadeAt, act.Reason = time.Now().Unix(), printable(act.Reason)
	return i.db.WithContext(ctx).Create(act).Error
}

// MoveAct stores an act's status, cause and reviewer if it still had the status from, and reports whether it had.
func (i Inbox) MoveAct(ctx context.Context, act *Act, from Status) (bool, error) {
	result := i.db.WithContext(ctx).Exec("UPDATE acts SET status = ?, cause = ?, reviewer = ? WHERE id = ? AND status = ?",
		act.Status, printable(act.Cause), act.Reviewer, act.ID, from)
	return result.RowsAffected > 0, result.Error
}

// Act returns one act, or nil.
func (i Inbox) Act(ctx context.Context, id model.ActID) (*Act, error) {
	return first[Act](i.db.WithContext(ctx).Where("id = ?", id))
}

// Acts returns up to limit acts, newest first. A blank status and a zero before pick all.
func (i Inbox) Acts(ctx context.Context, status Status, before model.ActID, limit int) ([]*Act, error) {
	query := i.db.WithContext(ctx).Order("id DESC").Limit(limit)
	if status != "" {
		query = query.Where("status = ?", status)
	}
	if before != 0 {
		query = query.Where("id < ?", before)
	}
	return all[*Act](query)
}
