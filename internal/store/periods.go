package store

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// A Closing is one bottler's closed month. It never changes.
type Closing struct {
	ID      int64 `gorm:"autoIncrement:false"`
	Bottler string
	Month   model.Date
	Terms   writeoff.Closing `gorm:"serializer:json"`
	Files   ClosedFiles      `gorm:"serializer:json"`
	Basis   ClosedBasis      `gorm:"serializer:json"`
	// Journal is nil if the configuration had none.
	Journal *writeoff.Journal `gorm:"serializer:json"`
}

// ClosedFiles are a closing's Parquet files.
type ClosedFiles struct {
	Lines, Adjustments ClosedFile
	// Prior has the lines of the month before a bottler's first close, which would otherwise change beside it.
	Prior ClosedFile
}

// A ClosedFile is a blob and its SHA-256. One that would be empty has no path.
type ClosedFile struct{ Path, Hash string }

// A ClosedBasis is what a closed month's report says beside its lines.
type ClosedBasis struct {
	Revision                model.Revision
	RevisedAt               time.Time
	Configuration, Currency string
	Decimals                int32
	Reasons                 []writeoff.Reason
	Figures                 writeoff.Figures
	// Adjusts are the earlier months to which it has adjustments.
	Adjusts []model.Date
	// First marks a bottler's first close.
	First bool
	// Ties compare the month, and the closed one before it, with the ERP's ledger as it was then.
	Ties []writeoff.Tie
}

// Closings returns all closings, in the order of month and bottler.
func (t *Tx) Closings() ([]*Closing, error) { return all[*Closing](t.db.Order("month, bottler")) }

// AddClosing stores a closing.
func (t *Tx) AddClosing(c *Closing) error { return t.db.Create(c).Error }

// A CloseRequest asks for a closing. It is Held while it waits, Pending from its approval on, and Discarded if it was
// turned down. Only the closing with its ID says that it was carried out.
type CloseRequest struct {
	ID              int64
	Bottler         string
	Month           model.Date
	Terms           writeoff.Closing `gorm:"serializer:json"`
	Figures         writeoff.Figures `gorm:"serializer:json"`
	Status          Status
	Reviewer, Cause string
}

// AddCloseRequest stores a request and gives it its ID. It takes the place of any that waits for the same month.
func (i Inbox) AddCloseRequest(ctx context.Context, r *CloseRequest) error {
	db := i.db.WithContext(ctx)
	err := db.Exec("UPDATE close_requests SET status = ?, reviewer = ?, cause = ? WHERE bottler = ? AND month = ? AND status = ?",
		Discarded, r.Terms.AskedBy, "it was asked for again", r.Bottler, r.Month, Held).Error
	if err != nil {
		return err
	}
	return db.Create(r).Error
}

// CloseRequest returns one request, or nil.
func (i Inbox) CloseRequest(ctx context.Context, id int64) (*CloseRequest, error) {
	return first[CloseRequest](i.db.WithContext(ctx).Where("id = ?", id))
}

// CloseRequests returns all requests, newest first.
func (i Inbox) CloseRequests(ctx context.Context) ([]*CloseRequest, error) {
	return all[*CloseRequest](i.db.WithContext(ctx).Order("id DESC"))
}

// MoveCloseRequest stores a request's status, reviewer and cause, unless it has been turned down. It reports whether it did.
func (i Inbox) MoveCloseRequest(ctx context.Context, r *CloseRequest) (bool, error) {
	result := i.db.WithContext(ctx).Exec("UPDATE close_requests SET status = ?, reviewer = ?, cause = ? WHERE id = ? AND status <> ?",
		r.Status, r.Reviewer, printable(r.Cause), r.ID, Discarded)
	return result.RowsAffected > 0, result.Error
}

// A MonthReview is what was found when a closed month was last valued again. That of month zero says for which state
// of the hub all the others hold.
type MonthReview struct {
	Month         model.Date `gorm:"primaryKey;autoIncrement:false"`
	Body, Pending []byte
}

// MonthReviews returns all reviews, as they were at one moment.
func (i Inbox) MonthReviews(ctx context.Context) ([]MonthReview, error) {
	return all[MonthReview](i.db.WithContext(ctx))
}

// SaveMonthReviews moves month zero from one body, which is nil for none, to another, and stores the reviews that
// change with it. It stores nothing if another process has moved it first.
func (i Inbox) SaveMonthReviews(ctx context.Context, from, to []byte, changed []MonthReview) error {
	return i.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		var moved *gorm.DB
		if from == nil {
			moved = db.Clauses(clause.OnConflict{DoNothing: true}).Create(&MonthReview{Body: to})
		} else {
			moved = db.Exec("UPDATE month_reviews SET body = ? WHERE month = 0 AND body = ?", to, from)
		}
		if moved.RowsAffected == 0 || len(changed) == 0 {
			return moved.Error
		}
		return db.Clauses(clause.OnConflict{UpdateAll: true}).Create(changed).Error
	})
}
