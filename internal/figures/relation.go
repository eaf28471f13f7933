package figures

import (
	"context"

	"github.com/nayose-mdm/nayose/internal/ledger"
)

// Relation returns the selected lines that the subject sees as SQL of a session, with the named fields as c0, c1 and so on.
func (r *Reader) Relation(ctx context.Context, s *ledger.Session, selection Selection, names []string) (string, error) {
	fields, err := r.fields(names)
	if err != nil {
		return "", err
	}
	tests, err := r.tests(selection)
	if err != nil {
		return "", err
	}
	return r.relation(ctx, s, selection.Days, tests, fields)
}
