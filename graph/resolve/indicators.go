package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A SiteConnection is a page of a partner's sites.
type SiteConnection = Connection[*shape.Site]

func (Queries) IndicatorMonths(ctx context.Context, partner *string) ([]*shape.IndicatorMonth, error) {
	return read(requestOf(ctx), func(v *hub.View) ([]*shape.IndicatorMonth, error) { return shape.IndicatorMonths(v, given(partner)) })
}

func (Queries) Indicators(ctx context.Context, month string, partner *string) (*shape.Indicators, error) {
	return read(requestOf(ctx), func(v *hub.View) (*shape.Indicators, error) { return shape.IndicatorsOf(v, given(partner), month) })
}

func (Queries) GroupIndicators(ctx context.Context, month, group string, partner *string) (*shape.GroupIndicators, error) {
	return read(requestOf(ctx), func(v *hub.View) (*shape.GroupIndicators, error) {
		return shape.GroupIndicatorsOf(v, given(partner), month, group)
	})
}

func (Queries) Sites(ctx context.Context, month, group string, partner *string, first int64, after *string) (*SiteConnection, error) {
	return read(requestOf(ctx), func(v *hub.View) (*SiteConnection, error) {
		page, err := shape.Sites(v, given(partner), month, group, given(after), int(first))
		return &SiteConnection{page: page}, err
	})
}
