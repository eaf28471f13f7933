package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeUpserts(rest huma.API) {
	op := answering[upserted](rest, operation("PUT /feeds/{feed}/records/{key}", "upsertRecord", "Create or change one of a source's records"), map[int]string{
		http.StatusOK: "Applied to a known key.", http.StatusCreated: "Applied to a new key.", http.StatusAccepted: "Pending, or held for a person.",
	})
	op.Responses["409"] = &huma.Response{Description: "The key is new, and the record matches others.", Content: map[string]*huma.MediaType{
		problemType: {Schema: rest.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[matchProblem](), true, "")},
	}}
	op.Description = "The body holds the feed's fields. One that is left out keeps its value, and null clears it."
	handle(rest, op, upsertRecord)
	// The body is taken raw, so that its numbers keep their digits, and Huma would describe it as bytes.
	rest.OpenAPI().Paths[op.Path].Put.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/json": {Schema: &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}},
	}}
	handle(rest, operation("GET /feeds/{feed}/records/{key}", "getSourceRecord", "Get one of a source's records, with its ETag"), getSourceRecord)
	read(rest, operation("POST /records/{entity}/match", "matchRecord", "Find the records that a new one would match"), matchRecord)
}

// Revalidating holds the parameter of a read that has an ETag.
type Revalidating struct {
	IfNoneMatch string `header:"If-None-Match" doc:"An ETag from an earlier answer. If it still holds, the answer is 304."`
}

func (r Revalidating) has(etag string) bool { return hub.NamesETag(r.IfNoneMatch, etag, true) }

type tagged[Body any] struct {
	Status int
	ETag   string `header:"ETag"`
	Body   Body
}

// tag answers with a body, unless the client holds it.
func tag[Body any](body Body, etag string, held bool) *tagged[Body] {
	if held {
		return &tagged[Body]{Status: http.StatusNotModified, ETag: etag}
	}
	return &tagged[Body]{http.StatusOK, etag, body}
}

// revalidated gives a golden record a weak ETag: it leaves out the revision, which a change to a hidden value moves.
func revalidated[In interface{ has(etag string) bool }](get func(*hub.View, *In) (*record, error)) handler[In, tagged[*record]] {
	return func(ctx context.Context, _ *hub.Caller, in *In) (*tagged[*record], error) {
		found, err := viewing(ctx, func(v *hub.View) (*record, error) { return get(v, in) })
		if err != nil {
			return nil, err
		}
		visible := *found
		visible.Revision = 0
		content, err := json.Marshal(visible)
		etag := hub.ETagOf(content)
		return tag(found, "W/"+etag, (*in).has(etag)), err
	}
}

// OwnPath names a source record by a feed that can change it.
type OwnPath struct {
	Feed string `path:"feed"`
	Key  string `path:"key" doc:"The source's own key. Escape a slash as %2F."`
}

func getSourceRecord(ctx context.Context, _ *hub.Caller, in *struct {
	OwnPath
	Revalidating
}) (*tagged[*shape.SourceRecord], error) {
	own, err := viewing(ctx, func(v *hub.View) (*hub.Own, error) { return v.Own(in.Feed, in.Key) })
	if err != nil {
		return nil, err
	}
	return tag(shape.SourceRecordOf(own.SourceRecord), own.ETag, in.has(own.ETag)), nil
}

type upserted struct {
	Load   int64   `json:"load" doc:"The load that holds the change. Undoing it takes the change back."`
	Record *record `json:"record,omitempty" doc:"The golden record as the load left it."`
	Cause  string  `json:"cause,omitempty" doc:"Why the load waits."`
}

type upsertOutput struct {
	Status   int
	ETag     string `header:"ETag" doc:"The source record's."`
	Location string `header:"Location" doc:"The load, if it waits."`
	Body     upserted
}

type matchProblem struct {
	huma.ErrorModel
	Candidates []*candidate `json:"candidates"`
}

func upsertRecord(ctx context.Context, caller *hub.Caller, in *struct {
	OwnPath
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"A retry with the same one changes nothing, and gets the first answer."`
	IfMatch        string `header:"If-Match" maxLength:"1000" doc:"The ETag that the source record must still have."`
	IfNoneMatch    string `header:"If-None-Match" maxLength:"1000" doc:"* refuses a key that exists."`
	RefuseMatches  bool   `query:"refuseMatches" doc:"Refuses a new key whose record matches an existing one."`
	RawBody        []byte
}) (*upsertOutput, error) {
	result, err := caller.Upsert(ctx, hub.Upsert{
		Feed: in.Feed, Key: in.Key, Body: in.RawBody, IdempotencyKey: in.IdempotencyKey,
		Conditions: hub.Conditions{IfMatch: in.IfMatch, IfNoneMatch: in.IfNoneMatch, RefuseMatches: in.RefuseMatches},
	})
	if matched, ok := errors.AsType[*hub.Matched](err); ok {
		return nil, &matchProblem{
			huma.ErrorModel{Status: http.StatusConflict, Title: http.StatusText(http.StatusConflict), Detail: matched.Error()},
			shape.Each(matched.Candidates, candidateOf),
		}
	}
	if err != nil {
		return nil, err
	}
	out := &upsertOutput{Status: http.StatusOK, Body: upserted{Load: int64(result.Load.ID), Cause: result.Load.Cause}}
	if result.Load.Revision == 0 {
		out.Status, out.Location = http.StatusAccepted, fmt.Sprintf("%s/loads/%d", basePath, result.Load.ID)
	} else if result.Created {
		out.Status = http.StatusCreated
	}
	if result.Own != nil {
		out.ETag, out.Body.Record = result.Own.ETag, wholeRecord(result.Own.Record, model.DateOf(result.Load.Time))
	}
	return out, nil
}

type candidate struct {
	Outcome     string              `json:"outcome" enum:"linked,duplicate,doubted"`
	Record      *record             `json:"record"`
	Comparisons []*shape.Comparison `json:"comparisons" doc:"The new record, as a, against each of this one's source records."`
}

func candidateOf(c hub.Candidate) *candidate {
	return &candidate{string(c.Outcome), recordOn(c.Record, 0), shape.Each(c.Comparisons, shape.ComparisonOf)}
}

type matchRequest struct {
	Source string            `json:"source,omitempty" doc:"The source that the record would come from."`
	Values map[string]string `json:"values" minProperties:"1" doc:"Each attribute's value, as text."`
}

type matchAnswer struct {
	Candidates []*candidate `json:"candidates"`
}

func matchRecord(v *hub.View, in *struct {
	Entity string `path:"entity"`
	Body   matchRequest
}) (matchAnswer, error) {
	candidates, err := v.Candidates(in.Entity, in.Body.Source, in.Body.Values)
	return matchAnswer{shape.Each(candidates, candidateOf)}, err
}
