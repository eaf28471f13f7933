package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A message is all that leaves the hub of some alerts. It has no place for their details.
type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Text is one line made of the configuration's names, so a chat can show it and a mail have it as its subject.
	Text string `json:"text"`
	Data struct {
		Alerts []told `json:"alerts"`
	} `json:"data"`
}

type told struct {
	// ID is zero for an alert that is not stored.
	ID       int64         `json:"id,omitempty"`
	State    string        `json:"state"`
	Topic    string        `json:"topic"`
	Priority feed.Priority `json:"priority"`
	Source   string        `json:"source,omitempty"`
	Feed     string        `json:"feed,omitempty"`
	Load     model.LoadID  `json:"load,omitempty"`
	Step     string        `json:"step"`
	Message  string        `json:"message"`
	Count    int64         `json:"count"`
	Raised   time.Time     `json:"raised"`
	Resolved time.Time     `json:"resolved,omitzero"`

	toldAt int64
}

// The states that a channel is told of.
const (
	raised   = "raised"
	reminder = "reminder"
	resolved = "resolved"
)

var states = []string{raised, reminder, resolved}

// newMessage puts first what needs a person most.
func newMessage(alerts []store.Untold, zone *time.Location) message {
	m := message{Type: "nayose.alerts", Timestamp: time.Now().In(zone).Truncate(time.Second)}
	for _, a := range alerts {
		t := told{
			ID: a.ID, State: raised, Topic: a.Topic, Priority: a.Priority, Source: a.Source, Feed: a.Feed, Load: a.LoadID, Step: a.Step,
			Message: a.Message, Count: a.Times, Raised: time.Unix(a.RaisedAt, 0).In(zone), toldAt: a.ToldAt,
		}
		if a.ResolvedAt != 0 {
			t.State, t.Resolved = resolved, time.Unix(a.ResolvedAt, 0).In(zone)
		} else if a.ToldAt != 0 {
			t.State = reminder
		}
		m.Data.Alerts = append(m.Data.Alerts, t)
	}
	slices.SortStableFunc(m.Data.Alerts, func(a, b told) int {
		return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), b.Priority.Rank()-a.Priority.Rank())
	})
	first := m.Data.Alerts[0]
	m.Text = fmt.Sprintf("Nayose: %s alert %s", first.Priority, first.headline())
	if more := len(alerts) - 1; more > 0 {
		m.Text += fmt.Sprintf(", and %d more", more)
	}
	return m
}

func (t *told) headline() string {
	text := strings.Replace(t.State, reminder, "still open", 1)
	if about := cmp.Or(t.Feed, t.Source); about != "" {
		text += " for " + about
	}
	if t.Load != 0 {
		text += fmt.Sprintf(", load %d,", t.Load)
	}
	return text + " at the step " + t.Step
}

func (m *message) prose() string {
	const clock = "2006-01-02 15:04:05 MST"
	var text strings.Builder
	for _, a := range m.Data.Alerts {
		fmt.Fprintf(&text, "[%s] Alert %s\n%s\n", a.Priority, a.headline(), a.Message)
		if a.Source != "" {
			fmt.Fprintf(&text, "Source: %s\n", a.Source)
		}
		if fmt.Fprintf(&text, "Raised: %s", a.Raised.Format(clock)); a.Count > 1 {
			fmt.Fprintf(&text, ", and %d times in all", a.Count)
		}
		if a.State == resolved {
			fmt.Fprintf(&text, "\nResolved: %s", a.Resolved.Format(clock))
		} else if a.ID != 0 {
			fmt.Fprintf(&text, "\nMore: nayose alert show %d\nTo stop reminders: nayose alert acknowledge %[1]d", a.ID)
		}
		text.WriteString("\n\n")
	}
	return text.String()
}
