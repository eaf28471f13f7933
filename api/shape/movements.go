package shape

import (
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A MovementField is something that lines can be grouped, filtered or listed by.
type MovementField struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// A MovementType is a family of movements, with the fields that the subject may name.
type MovementType struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Fields      []*MovementField `json:"fields"`
}

// A MovementTable is sums or lines.
type MovementTable struct {
	Columns  []*MovementField `json:"columns"`
	Rows     [][]*string      `json:"rows" doc:"A text for each column, or null for no value. Numbers are exact."`
	More     bool             `json:"more" doc:"Whether the limit cut it short."`
	Next     *string          `json:"next,omitempty" doc:"The cursor from which lines go on."`
	Revision int64            `json:"revision"`
}

// maxFigures is the most rows of sums in one answer.
const maxFigures = 10_000

func movementFields(columns model.Attributes) []*MovementField {
	return Each(columns, func(a *model.Attribute) *MovementField { return &MovementField{a.Name, string(a.Type)} })
}

// MovementTypes returns those that the subject may report on.
func MovementTypes(v *hub.View) []*MovementType {
	return Each(v.MovementTypes(), func(e hub.Entity) *MovementType {
		return &MovementType{e.Name, e.Description, movementFields(e.Attributes)}
	})
}

func movementTable(v *hub.View, t *hub.MovementTable, next string) *MovementTable {
	rows := Each(t.Rows, func(row []string) []*string { return Each(row, readable) })
	return &MovementTable{movementFields(t.Columns), rows, t.More, Optional(next), int64(v.Revision())}
}

// MovementSums answers a question.
func MovementSums(v *hub.View, movement string, q hub.MovementQuestion) (*MovementTable, error) {
	if q.Limit > maxFigures {
		return nil, Invalid("an answer has at most %d rows; go on with offset, or export the lines", maxFigures)
	}
	t, err := v.SumMovements(movement, q)
	if err != nil {
		return nil, err
	}
	return movementTable(v, t, ""), nil
}

// MovementLines returns a page of lines.
func MovementLines(v *hub.View, movement string, s hub.MovementSelection, fields []string, cursor string, limit int) (*MovementTable, error) {
	t, next, err := v.MovementLines(movement, s, fields, cursor, limit)
	if err != nil {
		return nil, err
	}
	return movementTable(v, t, next), nil
}
