package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

type targetFile struct {
	Name    string `json:"name"`
	Records int64  `json:"records"`
}

func targetFileOf(f hub.TargetFile) targetFile { return targetFile(f) }

type targetProblem struct {
	ID    string `json:"id"`
	Key   string `json:"key,omitempty"`
	Field string `json:"field,omitempty"`
	Cause string `json:"cause"`
}

func targetProblemOf(p hub.TargetProblem) targetProblem { return targetProblem(p) }

type targetStatus struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Source      string          `json:"source"`
	Entity      string          `json:"entity"`
	Full        bool            `json:"full"`
	Destination string          `json:"destination,omitempty"`
	Schedule    string          `json:"schedule,omitempty"`
	Last        *targetFile     `json:"last,omitempty" doc:"The last file that arrived."`
	Delivered   *time.Time      `json:"delivered,omitempty"`
	Waiting     []targetFile    `json:"waiting,omitempty" doc:"Files that were made and have not arrived."`
	Checked     *time.Time      `json:"checked,omitempty"`
	BehindSince *time.Time      `json:"behindSince,omitempty" doc:"Since when changes or files have been waiting. Absent if none is."`
	Keyless     int             `json:"keyless" doc:"Records that the system has no key for."`
	Unwritten   int             `json:"unwritten" doc:"Records that cannot be written."`
	Problems    []targetProblem `json:"problems,omitempty" doc:"Why, for the first 1,000."`
	Error       string          `json:"error,omitempty" doc:"Why the last run failed."`
}

func targetStatusOf(t *hub.TargetStatus) targetStatus {
	return targetStatus{
		Name: t.Name, Description: t.Description, Source: t.Source, Entity: t.Entity, Full: t.Full, Destination: t.Destination, Schedule: t.Schedule,
		Last: (*targetFile)(t.Last), Delivered: shape.Optional(t.Delivered), Waiting: shape.Each(t.Waiting, targetFileOf),
		Checked: shape.Optional(t.Checked), BehindSince: shape.Optional(t.Behind),
		Keyless: t.Keyless, Unwritten: t.Unwritten, Problems: shape.Each(t.Problems, targetProblemOf), Error: t.Failure,
	}
}

type targetPreview struct {
	Files       []targetFile    `json:"files"`
	Retirements int             `json:"retirements"`
	Keyless     int             `json:"keyless"`
	Unwritten   int             `json:"unwritten"`
	Problems    []targetProblem `json:"problems,omitempty"`
}

func routeTargets(rest huma.API) {
	type named struct {
		Target string `path:"target"`
	}
	handle(rest, operation("GET /targets", "listTargets", "List the targets with their last delivery, lag and errors"),
		func(ctx context.Context, caller *hub.Caller, _ *struct{}) (*reply[[]targetStatus], error) {
			targets, err := caller.Targets(ctx)
			return &reply[[]targetStatus]{shape.Each(targets, targetStatusOf)}, err
		})
	handle(rest, operation("GET /targets/{target}", "getTarget", "Describe a target"),
		func(ctx context.Context, caller *hub.Caller, in *named) (*reply[targetStatus], error) {
			status, err := caller.Target(ctx, in.Target)
			if err != nil {
				return nil, err
			}
			return &reply[targetStatus]{targetStatusOf(status)}, nil
		})
	handle(rest, operation("GET /targets/{target}/preview", "previewTarget", "Tell what a run would send"),
		func(ctx context.Context, caller *hub.Caller, in *named) (*reply[targetPreview], error) {
			o, err := caller.RunTarget(ctx, in.Target, hub.TargetRun{Trial: true})
			// A full file that its problems keep back is an answer.
			if err != nil && (o == nil || o.Unwritten == 0) {
				return nil, err
			}
			return &reply[targetPreview]{targetPreview{
				shape.Each(o.Files, targetFileOf), o.Retirements, o.Keyless, o.Unwritten, shape.Each(o.Problems, targetProblemOf),
			}}, nil
		})
	handle(rest, accepted("POST /targets/{target}/runs", "runTarget", "Start a run of a target, which is tried until it succeeds"), func(ctx context.Context, caller *hub.Caller, in *named) (*struct{}, error) {
		return &struct{}{}, caller.StartTarget(ctx, in.Target)
	})
}
