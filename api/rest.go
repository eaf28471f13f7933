package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const (
	basePath    = "/api/v1"
	openAPIPath = "/openapi.json"
	problemType = "application/problem+json"
)

func mountREST(router *gin.Engine) {
	config := huma.DefaultConfig("Nayose", "1")
	// Huma's own pages would load scripts from a CDN, and its hook would put $schema in every body.
	config.DocsPath, config.SchemasPath, config.OpenAPIPath, config.CreateHooks = "", "", "", nil
	// A misspelt validOn would otherwise get today's answer.
	config.RejectUnknownQueryParameters = true
	config.Servers = []*huma.Server{{URL: basePath}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token": {Type: "http", Scheme: "bearer"}, "basic": {Type: "http", Scheme: "basic"}, "certificate": {Type: "mutualTLS"},
	}
	config.Security = []map[string][]string{{"token": {}}, {"basic": {}}, {"certificate": {}}}
	group := router.Group(basePath)
	rest := humagin.NewWithGroup(router, group, config)

	routeRecords(rest)
	routeDownloads(rest)
	routeUpload(rest)
	routePort(rest, group)
	routeUpserts(rest)
	routeLoads(rest)
	routeStewardship(rest)
	routeRawFiles(rest)
	routeAudit(rest)
	routePulls(rest)
	routeSubscribers(rest)
	routeTargets(rest)
	routeAlerts(rest)
	routeMovements(rest)
	routePeriods(rest)
	routeReconciliations(rest)
	routeIndicators(rest)
	routeRefills(rest)

	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(rest.OpenAPI()) })
	group.GET(openAPIPath, func(c *gin.Context) {
		if text, err := document(); err != nil {
			refuse(c, err)
		} else {
			c.Data(http.StatusOK, "application/json", text)
		}
	})
}

// operation describes a route, given as a method and a path.
func operation(route, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, MaxBodyBytes: maxBodyBytes}
}

// accepted describes a route that answers 202.
func accepted(route, id, summary string) huma.Operation {
	op := operation(route, id, summary)
	op.DefaultStatus = http.StatusAccepted
	return op
}

func problem(fault shape.Fault) huma.StatusError { return huma.NewError(fault.Status, fault.Message) }

type handler[In, Out any] = func(context.Context, *hub.Caller, *In) (*Out, error)

// handle registers an operation, and shows of its errors only what may be shown.
func handle[In, Out any](rest huma.API, op huma.Operation, run handler[In, Out]) {
	huma.Register(rest, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := run(ctx, callerOf(ctx), in)
		if ready, ok := errors.AsType[huma.StatusError](err); ok {
			return nil, ready
		}
		if err != nil {
			fault, header := shape.FaultOf(ctx, err), http.Header{}
			adviseRetry(header, fault)
			return nil, huma.ErrorWithHeaders(problem(fault), header)
		}
		return out, nil
	})
}

type reply[Body any] struct{ Body Body }

// read registers an operation that answers from one view, which is closed before the answer is sent.
func read[In, Body any](rest huma.API, op huma.Operation, run func(*hub.View, *In) (Body, error)) {
	handle(rest, op, func(ctx context.Context, _ *hub.Caller, in *In) (*reply[Body], error) {
		body, err := viewing(ctx, func(v *hub.View) (Body, error) { return run(v, in) })
		return &reply[Body]{body}, err
	})
}

func viewing[T any](ctx context.Context, run func(*hub.View) (T, error)) (result T, err error) {
	v, err := callerOf(ctx).View(ctx)
	if err != nil {
		return result, err
	}
	defer v.Close()
	return run(v)
}

// A day is a date in a request. Zero is none.
type day struct{ model.Date }

func (d *day) UnmarshalText(text []byte) (err error) {
	d.Date, err = model.ParseDate(string(text))
	return err
}

// Paging holds the parameters of every list. Huma reads embedded parameters only from exported types.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

// Dated holds the parameter of every read by business date.
type Dated struct {
	ValidOn day `query:"validOn" format:"date" doc:"Picks dated values and the meaning of a reused key. Left out, it is today."`
}

func convertPage[From, To any](page shape.Page[From], convert func(From) To) shape.Page[To] {
	return shape.With(page, shape.Each(page.Items, convert))
}

// answering documents several statuses of success that have one body.
func answering[Body any](rest huma.API, op huma.Operation, statuses map[int]string) huma.Operation {
	schemas := rest.OpenAPI().Components.Schemas
	content := func(mediaType string, body reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(body, true, "")}}
	}
	op.DefaultStatus = http.StatusCreated
	op.Responses = map[string]*huma.Response{"default": {Description: "Error", Content: content(problemType, reflect.TypeFor[huma.ErrorModel]())}}
	for status, description := range statuses {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: description, Content: content("application/json", reflect.TypeFor[Body]())}
	}
	return op
}
