package store

import (
	"database/sql"

	"github.com/nayose-mdm/nayose/domain/model"
)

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
