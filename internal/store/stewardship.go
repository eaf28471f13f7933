package store

import (
	"context"
	"database/sql"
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

// A DecisionKind is what a decision says of its record.
type DecisionKind string

// The kinds.
const (
	// Same and Apart link the record to the other one, or keep it from it.
	Same  DecisionKind = "same"
	Apart DecisionKind = "apart"
	// Pinned fixes a value on the record's golden record.
	Pinned DecisionKind = "pinned"
	// Stated is a value of a record that a steward created.
	Stated DecisionKind = "stated"
	// Aliased makes a record of a key that no source has sent, written as Value and ending on ValidTo.
	Aliased DecisionKind = "aliased"
)

// A Decision is one effect of an act on one source record.
type Decision struct {
	ActID              model.ActID
	Ordinal            int
	Entity             string
	RecordID           model.RecordID
	Kind               DecisionKind
	OtherID            model.RecordID
	Attribute          string
	ValidFrom, ValidTo model.Date
	Value              string
	// Withdrawn is the act that took it back, or zero.
	Withdrawn model.ActID
}

// AddDecisions stores an act's decisions.
func (t *Tx) AddDecisions(decisions []Decision) error {
	if len(decisions) == 0 {
		return nil
	}
	return t.db.Create(decisions).Error
}

// Decisions returns the standing decisions, oldest first, on at least the given records of an entity, or on all for nil.
func (t *Tx) Decisions(entity string, records []model.RecordID) ([]Decision, error) {
	query := t.db.Where("entity = ? AND withdrawn = 0", entity).Order("act_id, ordinal")
	if records != nil && len(records) <= keysPerQuery {
		// Few records have any, and gorm is slow to write out a long list.
		var decided []model.RecordID
		err := among(t, "SELECT DISTINCT record_id FROM decisions WHERE entity = ? AND record_id IN (...)", []any{entity}, records, appendID,
			func(rows *sql.Rows) error {
				decided = append(decided, 0)
				return rows.Scan(&decided[len(decided)-1])
			})
		if decided == nil || err != nil {
			return nil, err
		}
		query = query.Where("record_id IN ?", decided)
	}
	return all[Decision](query)
}

// DecisionsOf returns the decisions that an act made, and those that it withdrew.
func (t *Tx) DecisionsOf(act model.ActID) ([]Decision, error) {
	return all[Decision](t.db.Where("act_id = ? OR withdrawn = ?", act, act).Order("act_id, ordinal"))
}

// Withdraw marks decisions as taken back by an act or, with zero, as standing again.
func (t *Tx) Withdraw(decisions []Decision, by model.ActID) error {
	for _, d := range decisions {
		if err := t.db.Exec("UPDATE decisions SET withdrawn = ? WHERE act_id = ? AND ordinal = ?", by, d.ActID, d.Ordinal).Error; err != nil {
			return err
		}
	}
	return nil
}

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

// A Doubt is a pair of records in different golden records that a steward should look at.
type Doubt struct {
	RecordA, RecordB model.RecordID
	Entity           string
	Probability      float64
	Cause            string
	// Urgency is greatest for an even chance. Weighted also grows with the money at stake.
	Urgency, Weighted float64
}

// ReplaceDoubts puts doubts in place of those on the given records, or of all the entity's for nil.
func (t *Tx) ReplaceDoubts(entity string, records []model.RecordID, doubts []Doubt) error {
	var err error
	if records == nil {
		err = t.db.Exec("DELETE FROM doubts WHERE entity = ?", entity).Error
	} else {
		err = inBatches(t, "DELETE FROM doubts WHERE record_a IN (...)", "?", keysPerQuery, nil, records, appendID, t.execute)
	}
	if err != nil {
		return err
	}
	return write(t, "INSERT INTO doubts (record_a, record_b, entity, probability, cause, urgency, weighted) VALUES ...", 7, doubts,
		func(args []any, d Doubt) []any {
			return append(args, int64(d.RecordA), int64(d.RecordB), entity, d.Probability, d.Cause, d.Urgency, d.Weighted)
		})
}

// Doubts returns a page of an entity's doubts, the most urgent first, by weight if weighted.
func (t *Tx) Doubts(entity string, weighted bool, offset, limit int) (doubts []Doubt, err error) {
	order := "urgency"
	if weighted {
		order = "weighted"
	}
	err = t.query("SELECT record_a, record_b, probability, cause FROM doubts WHERE entity = ? ORDER BY "+order+" DESC, record_a, record_b LIMIT ? OFFSET ?",
		[]any{entity, limit, offset}, func(rows *sql.Rows) error {
			d := Doubt{Entity: entity}
			err := rows.Scan(&d.RecordA, &d.RecordB, &d.Probability, &d.Cause)
			doubts = append(doubts, d)
			return err
		})
	return doubts, err
}
