package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// Queries are the fields of Query.
type Queries struct{}

func (r *request) find(entity string, id, source, key *string, validOn *model.Date, knownAt *int64) (*record, error) {
	if id == nil && (source == nil || key == nil) || id != nil && (source != nil || key != nil) {
		return nil, shape.Invalid("give either id, or source and key")
	}
	b, _, err := r.resume("", knownAt, given(validOn))
	if err != nil {
		return nil, err
	}
	if id != nil {
		found, err := b.View.ByID(entity, *id)
		if err != nil {
			return nil, err
		}
		return b.add(found[0]), nil
	}
	matches, err := b.View.ByKey(entity, b.Day, model.Reference{Source: *source, Key: *key})
	if err != nil {
		return nil, err
	}
	return b.addMatch(matches[0]), nil
}

func (Queries) Record(ctx context.Context, entity string, id, source, key *string, validOn *model.Date, knownAt *int64) (Record, error) {
	found, err := requestOf(ctx).find(entity, id, source, key, validOn, knownAt)
	return asRecord(found), err
}

func (Queries) Machine(ctx context.Context, id, source, key *string, validOn *model.Date, knownAt *int64) (*Machine, error) {
	found, err := requestOf(ctx).find(machineEntity, id, source, key, validOn, knownAt)
	return one(found, err, asMachine)
}

func (Queries) Product(ctx context.Context, id, source, key *string, validOn *model.Date, knownAt *int64) (*Product, error) {
	found, err := requestOf(ctx).find(productEntity, id, source, key, validOn, knownAt)
	return one(found, err, asProduct)
}

func (Queries) Route(ctx context.Context, id, source, key *string, validOn *model.Date, knownAt *int64) (*Route, error) {
	found, err := requestOf(ctx).find(routeEntity, id, source, key, validOn, knownAt)
	return one(found, err, asRoute)
}

func (Queries) Entities(ctx context.Context) ([]*shape.Entity, error) {
	return read(requestOf(ctx), func(v *hub.View) ([]*shape.Entity, error) { return shape.Each(v.Entities(), shape.EntityOf), nil })
}

func (Queries) Revision(ctx context.Context) (int64, error) {
	return read(requestOf(ctx), func(v *hub.View) (int64, error) { return int64(v.Revision()), nil })
}

func (Queries) RevisionAt(ctx context.Context, time string) (int64, error) {
	return read(requestOf(ctx), func(v *hub.View) (int64, error) {
		revision, err := shape.RevisionAt(v, time)
		return int64(revision), err
	})
}

func (Queries) Diff(ctx context.Context, entity, id string, from int64, to *int64) ([]*shape.Difference, error) {
	return read(requestOf(ctx), func(v *hub.View) ([]*shape.Difference, error) {
		differences, err := v.Diff(entity, id, model.Revision(from), model.Revision(given(to)))
		return shape.Each(differences, shape.DifferenceOf), err
	})
}

func (Queries) Changes(ctx context.Context, first int64, after *string) (*EventConnection, error) {
	r := requestOf(ctx)
	return read(r, func(v *hub.View) (*EventConnection, error) {
		page, err := shape.Changes(v, given(after), int(first))
		return connect(page, r.batch(v, 0).event), err
	})
}

func (Queries) LatestCursor(ctx context.Context) (string, error) {
	return read(requestOf(ctx), func(v *hub.View) (string, error) { return v.LatestCursor(), nil })
}

func (Queries) Load(ctx context.Context, id int64) (*Load, error) {
	r := requestOf(ctx)
	load, err := r.loaded(read(r, func(v *hub.View) (*hub.Load, error) { return v.Load(model.LoadID(id)) }))
	return load, unless(err, hub.NotFound)
}

func (Queries) Loads(ctx context.Context, feed, status *string, first int64, after *string) (*LoadConnection, error) {
	r := requestOf(ctx)
	return read(r, func(v *hub.View) (*LoadConnection, error) {
		page, err := shape.Loads(v, given(feed), given(status), given(after), int(first))
		return connect(page, r.load), err
	})
}

func (Queries) Review(ctx context.Context, entity string, first int64, after *string) (*DoubtConnection, error) {
	r := requestOf(ctx)
	return read(r, func(v *hub.View) (*DoubtConnection, error) {
		page, err := shape.Review(v, entity, given(after), int(first))
		return connect(page, r.batch(v, 0).doubt), err
	})
}

func (Queries) Act(ctx context.Context, id int64) (*Act, error) {
	r := requestOf(ctx)
	act, err := r.acted(read(r, func(v *hub.View) (*hub.Act, error) { return v.Act(model.ActID(id)) }))
	return act, unless(err, hub.NotFound)
}

func (Queries) Acts(ctx context.Context, status *string, first int64, after *string) (*ActConnection, error) {
	r := requestOf(ctx)
	return read(r, func(v *hub.View) (*ActConnection, error) {
		page, err := shape.Acts(v, given(status), given(after), int(first))
		return connect(page, r.act), err
	})
}

func (Queries) Quality(ctx context.Context, entity string) ([]*shape.Score, error) {
	return read(requestOf(ctx), func(v *hub.View) ([]*shape.Score, error) {
		scores, err := v.Quality(entity)
		return shape.Each(scores, shape.ScoreOf), err
	})
}
