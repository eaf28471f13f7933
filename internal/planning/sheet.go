package planning

import (
	"cmp"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
)

// A Sheet is a route's plan, or a part of it, as one subject sees it.
type Sheet struct {
	Heading
	*refill.Route
	Names Names
}

// Names are what a subject sees of the records that plans mention.
type Names map[model.GoldenID]Name

// A Name has only its ID if the subject does not see the record.
type Name struct {
	ID, Title string
	// Key is the one under which its sales are reported, and Details tell it from others of its title.
	Key     string
	Details []string
}

// Called returns the title or else the ID.
func (n Name) Called() string { return cmp.Or(n.Title, n.ID) }

// Detail returns the details as one text.
func (n Name) Detail() string { return strings.Join(n.Details, " · ") }

// String returns all but the key.
func (n Name) String() string {
	return strings.Join(append([]string{n.Called()}, n.Details...), " · ")
}
