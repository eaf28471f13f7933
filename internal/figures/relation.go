package figures

import (
	"context"

	"github.com/nayose-mdm/nayose/internal/ledger"
)

// Relation gives run the selected lines that the subject sees as SQL of a session, with the named fields as c0, c1 and so on.
func (r *Reader) Relation(ctx context.Context, selection Selection, names []string, run func(s *ledger.Session, lines string) error) error {
	fields, err := r.fields(names)
	if err != nil {
		return err
	}
	return r.query(ctx, selection, fields, run)
}
