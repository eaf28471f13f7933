package feed

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Priority says how soon a person should see to an alert.
type Priority string

// The priorities.
const (
	Low      Priority = "low"
	Normal   Priority = "normal"
	High     Priority = "high"
	Critical Priority = "critical"
)

var priorities = []Priority{Low, Normal, High, Critical}

// Rank orders priorities. A blank one is below all.
func (p Priority) Rank() int { return slices.Index(priorities, p) }

// Check refuses any but the four and a blank.
func (p Priority) Check() error {
	if p != "" && p.Rank() < 0 {
		return model.Unknown("priority", p, priorities)
	}
	return nil
}
