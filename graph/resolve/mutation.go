package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// Mutations are the fields of Mutation.
type Mutations struct{}

func act(ctx context.Context, request hub.Request, seen *int64, values []*Setting) (*Act, error) {
	request.Seen, request.Values = model.Revision(given(seen)), map[string]string{}
	for _, value := range values {
		if _, twice := request.Values[value.Name]; twice {
			return nil, shape.Invalid("%q is given twice", value.Name)
		}
		request.Values[value.Name] = value.Text
	}
	r := requestOf(ctx)
	return r.acted(r.writer().Act(ctx, request))
}

func (Mutations) Merge(ctx context.Context, entity string, ids []string, reason string, seen *int64) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActMerge, Entity: entity, IDs: ids, Reason: reason}, seen, nil)
}

func (Mutations) NotAMatch(ctx context.Context, entity string, ids []string, reason string, seen *int64) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActNotAMatch, Entity: entity, IDs: ids, Reason: reason}, seen, nil)
}

func (Mutations) Unmerge(ctx context.Context, entity, id string, keys []*shape.Reference, reason string, seen *int64) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActUnmerge, Entity: entity, IDs: []string{id}, Keys: shape.Each(keys, shape.KeyOf), Reason: reason}, seen, nil)
}

func (Mutations) Pin(ctx context.Context, entity, id string, values []*Setting, from, to *model.Date, reason string, seen *int64) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActPin, Entity: entity, IDs: []string{id}, During: during(from, to), Reason: reason}, seen, values)
}

func (Mutations) Clear(ctx context.Context, entity, id string, attributes []string, from, to *model.Date, reason string, seen *int64) (*Act, error) {
	blanks := shape.Each(attributes, func(name string) *Setting { return &Setting{Name: name} })
	return act(ctx, hub.Request{Kind: model.ActClear, Entity: entity, IDs: []string{id}, During: during(from, to), Reason: reason}, seen, blanks)
}

func (Mutations) Create(ctx context.Context, entity string, values []*Setting, reason string) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActCreate, Entity: entity, Reason: reason}, nil, values)
}

func (Mutations) MapKey(ctx context.Context, entity, id, source, key string, from, to *model.Date, reason string, seen *int64) (*Act, error) {
	return act(ctx, hub.Request{
		Kind: model.ActMapKey, Entity: entity, IDs: []string{id}, Keys: []model.Reference{{Source: source, Key: key}}, During: during(from, to), Reason: reason,
	}, seen, nil)
}

func (Mutations) Correct(ctx context.Context, load, row int64, values []*Setting, discard bool, reason string) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActCorrect, Load: model.LoadID(load), Row: row, Discard: discard, Reason: reason}, nil, values)
}

func (Mutations) UndoAct(ctx context.Context, id int64, reason string, seen *int64) (*Act, error) {
	return act(ctx, hub.Request{Kind: model.ActUndo, Undoes: model.ActID(id), Reason: reason}, seen, nil)
}

func (Mutations) Approve(ctx context.Context, id int64) (*Act, error) {
	r := requestOf(ctx)
	return r.acted(r.writer().Approve(ctx, model.ActID(id)))
}

func (Mutations) Reject(ctx context.Context, id int64, reason string) (*Act, error) {
	r := requestOf(ctx)
	return r.acted(r.writer().Reject(ctx, model.ActID(id), reason))
}

func (Mutations) ReleaseLoad(ctx context.Context, id int64, reason string) (*Load, error) {
	r := requestOf(ctx)
	return r.loaded(r.writer().Release(ctx, model.LoadID(id), reason))
}

func (Mutations) DiscardLoad(ctx context.Context, id int64, reason string) (*Load, error) {
	r := requestOf(ctx)
	return r.loaded(r.writer().Discard(ctx, model.LoadID(id), reason))
}

func (Mutations) UndoLoad(ctx context.Context, id int64, reason string, dryRun bool) (*Effects, error) {
	r := requestOf(ctx)
	return r.effects(r.writer().UndoLoad(ctx, model.LoadID(id), reason, dryRun))
}

func (Mutations) RedoLoad(ctx context.Context, id int64, reason string, dryRun bool) (*Effects, error) {
	r := requestOf(ctx)
	return r.effects(r.writer().RedoLoad(ctx, model.LoadID(id), reason, dryRun))
}

func (Mutations) PlanConfiguration(ctx context.Context) (*Effects, error) {
	r := requestOf(ctx)
	return r.effects(r.writer().Configure(ctx, "", true))
}

func (Mutations) ApplyConfiguration(ctx context.Context, reason string) (*Effects, error) {
	r := requestOf(ctx)
	return r.effects(r.writer().Configure(ctx, reason, false))
}
