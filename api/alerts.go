package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeAlerts(rest huma.API) {
	handle(rest, operation("GET /alerts", "listAlerts", "List alerts, newest first"), listAlerts)
	handle(rest, operation("GET /alerts/{id}", "getAlert", "Get an alert"), onAlert((*hub.Caller).Alert))
	handle(rest, operation("POST /alerts/{id}/acknowledge", "acknowledgeAlert", "Stop an alert's reminders"), onAlert((*hub.Caller).AcknowledgeAlert))
	handle(rest, operation("POST /alerts/test", "testChannels", "Send the channels a test"), testChannels)
	read(rest, operation("GET /deliveries", "listFeedStates", "Tell how each feed's deliveries stand"), listFeedStates)
	read(rest, operation("GET /deliveries/missing", "listMissingDeliveries", "List the expected deliveries that have no standing load"), listMissingDeliveries)
}

func listAlerts(ctx context.Context, caller *hub.Caller, in *struct {
	All      bool   `query:"all" doc:"Lists resolved alerts too."`
	Source   string `query:"source"`
	Feed     string `query:"feed"`
	Priority string `query:"priority" enum:"low,normal,high,critical"`
	Paging
}) (*reply[shape.Page[*shape.Alert]], error) {
	filter := hub.AlertFilter{All: in.All, Source: in.Source, Feed: in.Feed, Priority: hub.Priority(in.Priority)}
	page, err := shape.Alerts(ctx, caller, filter, in.Cursor, in.Limit)
	return &reply[shape.Page[*shape.Alert]]{page}, err
}

type alertPath struct {
	ID int64 `path:"id"`
}

func onAlert(do func(*hub.Caller, context.Context, int64) (*hub.RaisedAlert, error)) handler[alertPath, reply[*shape.Alert]] {
	return func(ctx context.Context, caller *hub.Caller, in *alertPath) (*reply[*shape.Alert], error) {
		alert, err := do(caller, ctx, in.ID)
		if err != nil {
			return nil, err
		}
		return &reply[*shape.Alert]{shape.AlertOf(alert)}, nil
	}
}

type channelTest struct {
	Channel string `json:"channel"`
	Failure string `json:"failure,omitempty" doc:"Left out if the channel took the test."`
}

type channelTests struct {
	Items []channelTest `json:"items"`
}

func testChannels(ctx context.Context, caller *hub.Caller, in *struct {
	Channels []string `query:"channel" doc:"Left out, it is all."`
}) (*reply[channelTests], error) {
	tests, err := caller.TestChannels(ctx, in.Channels...)
	return &reply[channelTests]{channelTests{shape.Each(tests, func(t hub.ChannelTest) channelTest { return channelTest(t) })}}, err
}

type feedStates struct {
	Items []shape.FeedState `json:"items"`
}

func listFeedStates(v *hub.View, _ *struct{}) (feedStates, error) {
	states, err := v.FeedStates()
	return feedStates{shape.Each(states, shape.FeedStateOf)}, err
}

type missingDeliveries struct {
	Items []shape.MissingDelivery `json:"items"`
}

func listMissingDeliveries(v *hub.View, in *struct {
	From day `query:"from" format:"date" required:"true"`
	To   day `query:"to" format:"date" required:"true"`
}) (missingDeliveries, error) {
	missing, err := v.MissingDeliveries(model.Period{From: in.From.Date, To: in.To.Date})
	return missingDeliveries{shape.Each(missing, shape.MissingDeliveryOf)}, err
}
