package store

import (
	"database/sql"

	"github.com/nayose-mdm/nayose/domain/model"
)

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
