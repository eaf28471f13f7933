package api

import (
	"context"
	"fmt"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeWriteOffs(rest huma.API) {
	handle(rest, giving(operation("GET /reports/writeoff", "reportWriteOffs", "Get a period's write-offs as a file"), "xlsx", "csv"), reportWriteOffs)
	readBooks(rest, operation("GET /writeoffs/summary", "summariseWriteOffs", "Sum a period's write-offs, beside the period before"), summariseWriteOffs)
	readBooks(rest, operation("GET /writeoffs/breakdown", "breakDownWriteOffs", "List subtotals, the largest first"), breakDownWriteOffs)
	readBooks(rest, operation("GET /writeoffs/lines", "listWriteOffLines", "List lines with their files and rows"), listWriteOffLines)
	readBooks(rest, operation("GET /writeoffs/adjustments", "listAdjustments", "List the adjustments to closed months that a period bears"), listAdjustments)
	readBooks(rest, operation("GET /writeoffs/exceptions", "listWriteOffExceptions", "List what needs a person, and the way out"), listWriteOffExceptions)

	handle(rest, accepted("POST /workbooks", "askForWorkbook", "Have a workbook built in the background, and kept"), askForWorkbook)
	read(rest, operation("GET /workbooks", "listWorkbooks", "List the workbooks of your view, newest first"), listWorkbooks)
	read(rest, operation("GET /workbooks/{id}", "getWorkbook", "Get a workbook's progress"), getWorkbook)
	handle(rest, giving(operation("GET /reports/workbooks/{id}", "downloadWorkbook", "Get a workbook that is ready"), "xlsx"), downloadWorkbook)
}

// readBooks is read with the long time limit, since the first request for a month values it.
func readBooks[In, Body any](rest huma.API, op huma.Operation, run func(*hub.View, *In) (Body, error)) {
	handle(rest, op, func(ctx context.Context, _ *hub.Caller, in *In) (*reply[Body], error) {
		shape.Prolong(ctx)
		body, err := viewing(ctx, func(v *hub.View) (Body, error) { return run(v, in) })
		return &reply[Body]{body}, err
	})
}

// Worded holds the parameter of what has labels or messages.
type Worded struct {
	Language string `json:"lang,omitempty" query:"lang" enum:"en,ja" default:"en"`
}

func reportWriteOffs(ctx context.Context, _ *hub.Caller, in *struct {
	shape.WriteOffQuery
	Format string `query:"format" enum:"xlsx,csv" default:"xlsx" doc:"The workbook, or its stock lines."`
	Worded
}) (*huma.StreamResponse, error) {
	file, err := viewing(ctx, func(v *hub.View) (*hub.ReportFile, error) {
		return v.WriteOffFile(in.Request(), in.Format, in.Language)
	})
	if err != nil {
		return nil, err
	}
	return download("writeoff-"+file.Name, in.Format, file.Write), nil
}

func summariseWriteOffs(v *hub.View, in *shape.WriteOffQuery) (*shape.WriteOffSummary, error) {
	return shape.SummariseWriteOffs(v, *in)
}

func breakDownWriteOffs(v *hub.View, in *struct {
	shape.WriteOffQuery
	By string `query:"by" required:"true" enum:"bottler,branch,route,machine,product"`
	Paging
}) (shape.CountedPage[*shape.WriteOffSubtotal], error) {
	return shape.WriteOffBreakdown(v, in.WriteOffQuery, in.By, in.Cursor, in.Limit)
}

func listWriteOffLines(v *hub.View, in *struct {
	shape.WriteOffQuery
	Paging
}) (shape.CountedPage[*shape.WriteOffLine], error) {
	return shape.WriteOffLines(v, in.WriteOffQuery, in.Cursor, in.Limit)
}

type wordedList struct {
	shape.WriteOffQuery
	Worded
	Paging
}

func listAdjustments(v *hub.View, in *wordedList) (shape.CountedPage[*shape.WriteOffAdjustment], error) {
	return shape.WriteOffAdjustments(v, in.WriteOffQuery, in.Language, in.Cursor, in.Limit)
}

func listWriteOffExceptions(v *hub.View, in *wordedList) (shape.CountedPage[*shape.WriteOffException], error) {
	return shape.WriteOffExceptions(v, in.WriteOffQuery, in.Language, in.Cursor, in.Limit)
}

type workbookRequest struct {
	shape.WriteOffQuery
	Worded
}

type askedWorkbook struct {
	Location string `header:"Location"`
	Body     *shape.Workbook
}

func askForWorkbook(ctx context.Context, caller *hub.Caller, in *struct{ Body workbookRequest }) (*askedWorkbook, error) {
	w, err := caller.AskForWorkbook(ctx, in.Body.Request(), in.Body.Language)
	if err != nil {
		return nil, err
	}
	return &askedWorkbook{fmt.Sprintf("%s/workbooks/%d", basePath, w.ID), shape.WorkbookOf(w)}, nil
}

func listWorkbooks(v *hub.View, in *Paging) (shape.Page[*shape.Workbook], error) {
	return shape.Workbooks(v, in.Cursor, in.Limit)
}

type workbookPath struct {
	ID int64 `path:"id"`
}

func getWorkbook(v *hub.View, in *workbookPath) (*shape.Workbook, error) {
	w, err := v.Workbook(in.ID)
	if err != nil {
		return nil, err
	}
	return shape.WorkbookOf(w), nil
}

func downloadWorkbook(ctx context.Context, _ *hub.Caller, in *workbookPath) (*huma.StreamResponse, error) {
	var write func(io.Writer) error
	w, err := viewing(ctx, func(v *hub.View) (w *hub.Workbook, err error) {
		w, write, err = v.WorkbookFile(in.ID)
		return w, err
	})
	if err != nil {
		return nil, err
	}
	return download("writeoff-"+w.Period, "xlsx", write), nil
}
