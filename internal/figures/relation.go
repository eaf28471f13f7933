package figures

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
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
	return r.relation(ctx, s, selection, tests, fields)
}

// query gives run a relation of the selected lines that the subject sees, with the fields as c0, c1 and so on.
func (r *Reader) query(ctx context.Context, selection Selection, fields []*field, run func(s *ledger.Session, lines string) error) error {
	tests, err := r.tests(selection)
	if err != nil {
		return err
	}
	s, err := r.Ledger.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	lines, err := r.relation(ctx, s, selection, tests, fields)
	if err != nil {
		return err
	}
	return run(s, lines)
}

func (r *Reader) relation(ctx context.Context, s *ledger.Session, selection Selection, tests []test, fields []*field) (string, error) {
	queries := []string{noLines(fields)}
	feeds := r.feeds(tests)
	for _, f := range feeds {
		lines, err := r.linesOf(ctx, f, feeds, selection.Days)
		if err != nil {
			return "", err
		}
		if lines.AtMost == 0 {
			continue
		}
		p := &plan{Reader: r, ctx: ctx, session: s, feed: f, lines: lines.SQL}
		// Each join would pair off a reconciled feed's lines again.
		if selection.Bounded && r.Config.ReconciliationOf(f) != nil && lines.AtMost <= linesAtOnce {
			if p.lines, err = s.Keep("SELECT * FROM " + lines.SQL + " x"); err != nil {
				return "", err
			}
		}
		if err := p.narrow(tests, selection.Bounded); err != nil {
			return "", err
		}
		query, err := p.query(fields, tests)
		if err != nil {
			return "", err
		}
		queries = append(queries, query)
	}
	return ledger.Union(queries...), nil
}

// linesOf returns a feed's lines. A payment that is in two reconciled feeds counts once if both are read, and the subject
// sees them alike; otherwise a missing line would tell of a hidden one.
func (r *Reader) linesOf(ctx context.Context, f *feed.Feed, read []*feed.Feed, days model.Period) (*ledger.Lines, error) {
	if rec := r.Config.ReconciliationOf(f); rec != nil && slices.Contains(read, rec.Live) && slices.Contains(read, rec.Final) &&
		slices.Equal(r.sight(rec.Live.Source, nil), r.sight(rec.Final.Source, nil)) {
		return r.Counting(ctx, r.Tx, r.Config, f, days)
	}
	return r.Ledger.Side(r.Tx, r.Config, f, days)
}

func noLines(fields []*field) string {
	list := []string{"1"}
	for i, f := range fields {
		list = append(list, f.none()+" AS c"+strconv.Itoa(i))
	}
	return "SELECT " + strings.Join(list, ", ") + " WHERE FALSE"
}

// feeds returns the type's feeds of which the subject sees something, and that the tests of source and feed let through.
func (r *Reader) feeds(tests []test) (feeds []*feed.Feed) {
	for _, name := range r.Config.FeedNames() {
		f := r.Config.Feeds[name]
		if f.Type == r.Type && r.sight(f.Source, nil) != nil && !slices.ContainsFunc(tests, func(t test) bool {
			return t.field == sourceField && !t.admits(f.Source) || t.field == feedField && !t.admits(name)
		}) {
			feeds = append(feeds, f)
		}
	}
	return feeds
}
