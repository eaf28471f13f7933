package api

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeReconciliations(rest huma.API) {
	read(rest, operation("GET /reconciliations", "listReconciliations", "List the names of the reconciliations"), listReconciliations)
	read(rest, operation("GET /reconciliations/{name}", "getReconciliation", "Get a period's totals by outcome and day"), getReconciliation)
	read(rest, operation("GET /reconciliations/{name}/breaks", "listBreaks", "List the payments that do not match"), listBreaks)
	handle(rest, giving(operation("GET /reconciliations/{name}/workbook", "reportReconciliation", "Get a period's workbook"), "xlsx"), reportReconciliation)
	handle(rest, accepted("POST /reconciliations/{name}/run", "runReconciliation", "Start bringing the results up to date"), runReconciliation)
	read(rest, operation("GET /notices", "listNotices", "List corrections of payments and their withdrawals, in order"), listNotices)
}

// ReconciledPeriod names a reconciliation and some of its days.
type ReconciledPeriod struct {
	Name string `path:"name"`
	From day    `query:"from" format:"date" doc:"Left out, the period has no start."`
	To   day    `query:"to" format:"date" doc:"The last day. Left out, the period has no end."`
}

func (in *ReconciledPeriod) period() model.Period {
	return model.Period{From: in.From.Date, To: in.To.Date}
}

func listReconciliations(v *hub.View, _ *struct{}) (shape.Page[string], error) {
	return shape.Page[string]{Items: append([]string{}, v.Reconciliations()...)}, nil
}

func getReconciliation(v *hub.View, in *ReconciledPeriod) (*shape.Reconciliation, error) {
	return shape.ReconciliationOf(v, in.Name, in.period())
}

func listBreaks(v *hub.View, in *struct {
	ReconciledPeriod
	Outcome string   `query:"outcome" enum:"corrected,only_final,only_live,duplicated,reversed"`
	Key     []string `query:"key,explode" doc:"A payment's key, given once for each of its parts."`
	Machine string   `query:"machine" doc:"A golden ID."`
	Paging
}) (shape.BreakPage, error) {
	return shape.Breaks(v, in.Name, hub.BreakFilter{Period: in.period(), Outcome: reconcile.Outcome(in.Outcome), Key: in.Key, Machine: in.Machine}, in.Cursor, in.Limit)
}

func reportReconciliation(ctx context.Context, _ *hub.Caller, in *struct {
	ReconciledPeriod
	Language string `query:"lang" enum:"en,ja" default:"en"`
}) (*huma.StreamResponse, error) {
	write, err := viewing(ctx, func(v *hub.View) (func(io.Writer) error, error) {
		_, write, err := v.ReconciliationWorkbook(in.Name, in.period(), in.Language)
		return write, err
	})
	return download("reconciliation-"+in.Name, "xlsx", write), err
}

func runReconciliation(ctx context.Context, caller *hub.Caller, in *struct {
	Name string `path:"name"`
}) (*struct{}, error) {
	return nil, caller.StartReconciling(ctx, in.Name)
}

type notice struct {
	Cursor   string          `json:"cursor"`
	Kind     string          `json:"kind" enum:"corrected,correction_withdrawn"`
	Subject  string          `json:"subject" doc:"The reconciliation, the day and the payment's key. A subject's newest notice holds."`
	At       time.Time       `json:"at"`
	Revision int64           `json:"revision"`
	Data     json.RawMessage `json:"data"`
}

func listNotices(v *hub.View, in *Paging) (shape.Page[*notice], error) {
	notices, next, more, err := v.Notices(in.Cursor, in.Limit)
	items := shape.Each(notices, func(n hub.Notice) *notice {
		return &notice{n.Cursor, n.Kind, n.Subject, n.At, int64(n.Revision), n.Data}
	})
	return shape.Page[*notice]{Items: items, Next: next, More: more}, err
}
