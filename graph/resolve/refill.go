package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (Queries) RefillPlans(ctx context.Context, day *model.Date, bottler, branch *string, lang string, first int64, after *string) (*shape.RefillPlans, error) {
	return read(requestOf(ctx), func(v *hub.View) (*shape.RefillPlans, error) {
		return shape.RefillPlansOf(v, given(day), model.Scope{Bottler: given(bottler), Branch: given(branch)}, lang, given(after), int(first))
	})
}

func (Queries) RefillPlan(ctx context.Context, route string, day *model.Date, lang string) (*shape.RefillPlan, error) {
	return read(requestOf(ctx), func(v *hub.View) (*shape.RefillPlan, error) { return shape.RefillPlanOf(v, route, given(day), lang) })
}

func (Queries) MachineOutlook(ctx context.Context, machine string, day *model.Date, lang string) (*shape.MachineOutlook, error) {
	return read(requestOf(ctx), func(v *hub.View) (*shape.MachineOutlook, error) {
		return shape.MachineOutlookOf(v, machine, given(day), lang)
	})
}
