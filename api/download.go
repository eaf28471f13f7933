package api

import (
	"context"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// maxStall is how long a client may send or take nothing in the middle of a file. An export holds a view meanwhile.
const maxStall = time.Minute

// asDelivered is the format of a file whose name has its own extension.
const asDelivered = ""

var mediaTypes = map[string]string{
	asDelivered: "application/octet-stream",
	"csv":       "text/csv; charset=utf-8",
	"jsonl":     "application/jsonl",
	"parquet":   "application/vnd.apache.parquet",
	"xlsx":      "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func routeDownloads(rest huma.API) {
	handle(rest, giving(operation("GET /exports/crosswalk", "exportCrosswalk", "Export every key"), hub.ExportFormats...), exportCrosswalk)
	handle(rest, giving(operation("GET /exports/{entity}", "exportRecords", "Export an entity's records"), hub.ExportFormats...), exportRecords)
}

func giving(op huma.Operation, formats ...string) huma.Operation {
	content := map[string]*huma.MediaType{}
	for _, format := range formats {
		content[mediaTypes[format]] = &huma.MediaType{}
	}
	op.Responses = map[string]*huma.Response{"200": {Description: "The file. A failure part-way breaks the connection.", Content: content}}
	return op
}

// An attachment sends its headers with its first byte, so that an error before that is an ordinary refusal.
type attachment struct {
	c            *gin.Context
	name, format string
}

func (a attachment) Write(p []byte) (int, error) {
	if err := a.c.Request.Context().Err(); err != nil {
		return 0, err
	}
	if !a.c.Writer.Written() {
		if a.format != asDelivered {
			a.name += "." + a.format
		}
		a.c.Header("Content-Type", mediaTypes[a.format])
		a.c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
	}
	_ = http.NewResponseController(a.c.Writer).SetWriteDeadline(time.Now().Add(maxStall)) // Only a writer with no connection has none.
	return a.c.Writer.Write(p)
}

func download(name, format string, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		c := humagin.Unwrap(ctx)
		out := attachment{c, name, format}
		err := write(out)
		if err == nil && !c.Writer.Written() {
			_, err = out.Write(nil) // An empty file has its headers too.
		}
		if err != nil {
			refuse(c, err)
		}
	}}
}

// Exported holds the parameter of every export.
type Exported struct {
	Format string `query:"format" enum:"csv,xlsx,jsonl,parquet" default:"csv"`
}

func export(ctx context.Context, name, format string, write func(*hub.View, io.Writer) error) *huma.StreamResponse {
	return download(name, format, func(w io.Writer) error {
		_, err := viewing(ctx, func(v *hub.View) (struct{}, error) { return struct{}{}, write(v, w) })
		return err
	})
}

func exportCrosswalk(ctx context.Context, _ *hub.Caller, in *Exported) (*huma.StreamResponse, error) {
	return export(ctx, "crosswalk", in.Format, func(v *hub.View, w io.Writer) error { return v.ExportCrosswalk(w, in.Format) }), nil
}

func exportRecords(ctx context.Context, _ *hub.Caller, in *struct {
	Entity      string `path:"entity"`
	WithRetired bool   `query:"withRetired"`
	Dated
	Exported
}) (*huma.StreamResponse, error) {
	return export(ctx, in.Entity, in.Format, func(v *hub.View, w io.Writer) error {
		return v.Export(w, in.Format, in.Entity, in.ValidOn.Date, in.WithRetired)
	}), nil
}
