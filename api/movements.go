package api

import (
	"archive/zip"
	"context"
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeMovements(rest huma.API) {
	read(rest, operation("GET /movements", "listMovementTypes", "List the movement types and their fields"),
		func(v *hub.View, _ *struct{}) ([]*shape.MovementType, error) { return shape.MovementTypes(v), nil })
	read(rest, operation("GET /movements/{movement}/sums", "sumMovements", "Sum movements by any fields"), sumMovements)
	read(rest, operation("GET /movements/{movement}/lines", "listMovements", "List the lines behind a figure"), listMovements)
	handle(rest, giving(operation("GET /exports/movements/{movement}", "exportMovements", "Export movements with their golden IDs"), "csv", "parquet", asDelivered), exportMovements)
}

// Selected holds the parameters that pick movements.
type Selected struct {
	Movement string   `path:"movement" example:"stock"`
	Period   string   `query:"period" example:"2026-03" doc:"A month, in place of from and to."`
	From     day      `query:"from" format:"date"`
	To       day      `query:"to" format:"date"`
	Where    []string `query:"where,explode" doc:"Conditions such as kind=sale, or with !=, >= or <=. Values given to one field with = are alternatives."`
}

func (s *Selected) selection() (hub.MovementSelection, error) {
	return hub.SelectMovements(s.Period, model.Period{From: s.From.Date, To: s.To.Date}, s.Where)
}

func sumMovements(v *hub.View, in *struct {
	Selected
	By       []string `query:"by" doc:"The fields to group by."`
	Measures []string `query:"measures" doc:"count, or numeric fields to sum. Left out, it is count."`
	Order    []string `query:"order" doc:"Some of by and measures, each with a minus sign to go from the greatest."`
	Limit    int      `query:"limit" default:"1000"`
	Offset   int      `query:"offset"`
}) (*shape.MovementTable, error) {
	selection, err := in.selection()
	if err != nil {
		return nil, err
	}
	return shape.MovementSums(v, in.Movement, hub.MovementQuestion{
		Selection: selection, By: in.By, Measures: in.Measures, Order: in.Order, Offset: in.Offset, Limit: in.Limit,
	})
}

func listMovements(v *hub.View, in *struct {
	Selected
	Fields []string `query:"fields" doc:"Left out, the line's own, with golden IDs, bottler and branch."`
	After  string   `query:"after"`
	Limit  int      `query:"limit" default:"100"`
}) (*shape.MovementTable, error) {
	selection, err := in.selection()
	if err != nil {
		return nil, err
	}
	return shape.MovementLines(v, in.Movement, selection, in.Fields, in.After, in.Limit)
}

func exportMovements(ctx context.Context, _ *hub.Caller, in *struct {
	Selected
	Fields []string `query:"fields" doc:"Left out, the line's own, with golden IDs, bottler and branch."`
	Format string   `query:"format" enum:"csv,parquet" default:"csv"`
	Rows   int      `query:"rows" minimum:"0" doc:"Makes it a zip archive of parts with at most this many rows."`
}) (*huma.StreamResponse, error) {
	selection, err := in.selection()
	e := hub.MovementExport{Movement: in.Movement, MovementSelection: selection, Fields: in.Fields, Format: in.Format, Rows: in.Rows}
	if in.Rows == 0 {
		return export(ctx, in.Movement, in.Format, func(v *hub.View, w io.Writer) error {
			_, err := v.ExportMovements(e, func(_ string, write func(io.Writer) error) error { return write(w) })
			return err
		}), err
	}
	return export(ctx, in.Movement+".zip", asDelivered, func(v *hub.View, w io.Writer) error {
		archive := zip.NewWriter(w)
		_, err := v.ExportMovements(e, func(name string, write func(io.Writer) error) error {
			part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
			if err != nil {
				return err
			}
			return write(part)
		})
		if err != nil {
			return err
		}
		return archive.Close()
	}), err
}
