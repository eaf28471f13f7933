package shape

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// An Alert is one trouble, and what became of it.
type Alert struct {
	ID             int64     `json:"id"`
	State          string    `json:"state" enum:"open,acknowledged,resolved"`
	Topic          string    `json:"topic"`
	Priority       string    `json:"priority" enum:"low,normal,high,critical"`
	Source         string    `json:"source,omitempty"`
	Feed           string    `json:"feed,omitempty"`
	Load           int64     `json:"load,omitempty"`
	Step           string    `json:"step"`
	Message        string    `json:"message"`
	Detail         string    `json:"detail,omitempty" doc:"It can quote a file, so only those who may see the feed's rows get it."`
	Count          int64     `json:"count" doc:"How often it was raised."`
	Raised         time.Time `json:"raised"`
	Last           time.Time `json:"last" doc:"When it was last raised."`
	Acknowledged   time.Time `json:"acknowledged,omitzero"`
	AcknowledgedBy string    `json:"acknowledgedBy,omitempty"`
	Resolved       time.Time `json:"resolved,omitzero"`
}

// AlertOf shapes an alert.
func AlertOf(a *hub.RaisedAlert) *Alert {
	return &Alert{
		ID: a.ID, State: a.State, Topic: a.Topic, Priority: string(a.Priority), Source: a.Source, Feed: a.Feed, Load: int64(a.Load), Step: a.Step,
		Message: a.Message, Detail: a.Detail, Count: a.Count, Raised: a.Raised, Last: a.Last,
		Acknowledged: a.Acknowledged, AcknowledgedBy: a.AcknowledgedBy, Resolved: a.Resolved,
	}
}

// Alerts returns a page of alerts, newest first.
func Alerts(ctx context.Context, caller *hub.Caller, filter hub.AlertFilter, cursor string, limit int) (Page[*Alert], error) {
	return numbered(cursor, limit, func(a *Alert) int64 { return a.ID }, func(past int64, limit int) ([]*Alert, error) {
		filter.Before, filter.Limit = past, limit
		alerts, err := caller.Alerts(ctx, filter)
		return Each(alerts, AlertOf), err
	})
}

// A MissingDelivery is one that a feed expects and does not have.
type MissingDelivery struct {
	Feed     string    `json:"feed"`
	Source   string    `json:"source"`
	Date     string    `json:"date" format:"date" doc:"The business date that it is for."`
	Due      time.Time `json:"due"`
	Deadline time.Time `json:"deadline" doc:"When it is late."`
	Lacks    string    `json:"lacks" example:"only 1 of 2 files"`
}

// MissingDeliveryOf shapes a missing delivery.
func MissingDeliveryOf(m hub.MissingDelivery) MissingDelivery {
	return MissingDelivery{m.Feed, m.Source, m.Date.String(), m.Due, m.Deadline, m.Lacks}
}

// A FeedState is how one feed's deliveries stand.
type FeedState struct {
	Feed    string            `json:"feed"`
	Source  string            `json:"source"`
	Last    *Load             `json:"last,omitempty" doc:"The standing load that came last."`
	NextDue time.Time         `json:"nextDue,omitzero"`
	Late    []MissingDelivery `json:"late"`
	Pending int               `json:"pending"`
	Held    int               `json:"held"`
	Refused int               `json:"refused"`
	Failing int               `json:"failing" doc:"Its open alerts for work that is failing, such as a pull."`
}

// FeedStateOf shapes a feed's state.
func FeedStateOf(s *hub.FeedState) FeedState {
	state := FeedState{s.Feed, s.Source, nil, s.NextDue, Each(s.Late, MissingDeliveryOf), s.Pending, s.Held, s.Refused, s.Failing}
	if s.Last != nil {
		state.Last = LoadOf(s.Last)
	}
	return state
}
