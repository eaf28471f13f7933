package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routePulls(rest huma.API) {
	handle(rest, operation("GET /pulls", "listPulls", "List the pulls, with each one's last run"), listPulls)
	handle(rest, operation("GET /pulls/{name}", "getPull", "Get a pull"), onPull((*hub.Caller).Pull))
	start := accepted("POST /pulls/{name}/runs", "startPull", "Start a run of a pull")
	start.Description = "A run starts after this call, even if the hub is restarted. Calls made before it starts share it."
	handle(rest, start, onPull((*hub.Caller).StartPull))
}

type pull struct {
	Name     string        `json:"name"`
	Kind     string        `json:"kind" enum:"folder,sftp,bucket,sql,kafka"`
	Feeds    []string      `json:"feeds"`
	Standing bool          `json:"standing" doc:"A serving hub runs it all the time."`
	Schedule string        `json:"schedule,omitempty"`
	Next     time.Time     `json:"next,omitzero" doc:"When its schedule is next due."`
	Queued   bool          `json:"queued" doc:"A run is under way, or waits to start or to be tried again."`
	Started  time.Time     `json:"started,omitzero" doc:"When its last run started."`
	Ended    time.Time     `json:"ended,omitzero"`
	LastLoad int64         `json:"lastLoad,omitempty"`
	Position string        `json:"position,omitempty" doc:"How far it has come, for people."`
	Waiting  []pullWait    `json:"waiting"`
	Errors   []pullTrouble `json:"errors"`
}

type pullWait struct {
	File  string    `json:"file,omitempty"`
	For   string    `json:"for"`
	Since time.Time `json:"since"`
}

type pullTrouble struct {
	File    string `json:"file,omitempty"`
	Feed    string `json:"feed,omitempty"`
	Step    string `json:"step" enum:"fetch,decrypt"`
	Message string `json:"message"`
}

func pullOf(p *hub.Pull) pull {
	return pull{
		Name: p.Name, Kind: p.Kind, Feeds: p.Feeds, Standing: p.Standing, Schedule: p.Schedule, Next: p.Next, Queued: p.Queued,
		Started: p.Started, Ended: p.Ended, LastLoad: int64(p.LastLoad), Position: p.Position,
		Waiting: shape.Each(p.Waiting, func(w hub.PullWait) pullWait { return pullWait(w) }),
		Errors:  shape.Each(p.Troubles, func(t hub.PullTrouble) pullTrouble { return pullTrouble{t.File, t.Feed, t.Step, t.Message} }),
	}
}

type pullList struct {
	Items []pull `json:"items"`
}

func listPulls(ctx context.Context, caller *hub.Caller, _ *struct{}) (*reply[pullList], error) {
	pulls, err := caller.Pulls(ctx)
	return &reply[pullList]{pullList{shape.Each(pulls, pullOf)}}, err
}

type pullPath struct {
	Name string `path:"name"`
}

func onPull(do func(*hub.Caller, context.Context, string) (*hub.Pull, error)) handler[pullPath, reply[pull]] {
	return func(ctx context.Context, caller *hub.Caller, in *pullPath) (*reply[pull], error) {
		p, err := do(caller, ctx, in.Name)
		if err != nil {
			return nil, err
		}
		return &reply[pull]{pullOf(p)}, nil
	}
}
