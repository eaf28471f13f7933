// Package publish sends a subscriber its events in order, at least once, and keeps its place.
package publish

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An Envelope is a CloudEvent, as docs/events.schema.json describes it.
type Envelope[Data any] struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype"`
	Schema      string    `json:"dataschema"`
	Data        Data      `json:"data"`
}

// A Change is the data of an event about a golden record.
type Change struct {
	Entity   string         `json:"entity"`
	ID       string         `json:"id"`
	Epoch    int64          `json:"epoch"`
	Version  int64          `json:"version"`
	Previous int64          `json:"previous"`
	Revision model.Revision `json:"revision"`
	Cause    string         `json:"cause"`
	Loads    []model.LoadID `json:"loads,omitempty"`
	Act      model.ActID    `json:"act,omitempty"`
	Actor    string         `json:"actor,omitempty"`
	Related  []string       `json:"related,omitempty"`
	Changes  []Difference   `json:"changes,omitempty"`
	Record   *Record        `json:"record,omitempty"`
}

// A Difference is an old value and the new one.
type Difference struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	Old   Value  `json:"old"`
	New   Value  `json:"new"`
}

// A Record holds nothing that can change without an event: no value of one day, no golden ID of a reference, no lineage.
type Record struct {
	ID      string            `json:"id"`
	Entity  string            `json:"entity"`
	Version int64             `json:"version"`
	Retired bool              `json:"retired"`
	Bottler string            `json:"bottler,omitempty"`
	Branch  string            `json:"branch,omitempty"`
	Keys    []Key             `json:"keys"`
	Values  map[string]Value  `json:"values"`
	Dated   map[string][]Step `json:"dated,omitempty"`
}

// A Key is an entry of the crosswalk.
type Key struct {
	Source    string `json:"source"`
	Key       string `json:"key"`
	ValidFrom string `json:"validFrom,omitempty"`
	ValidTo   string `json:"validTo,omitempty"`
	RetiredOn string `json:"retiredOn,omitempty"`
}

// A Step is a value that holds from a day until the next step.
type Step struct {
	From  string `json:"from,omitempty"`
	Value Value  `json:"value"`
}

// A Value is sent as its text, as an array if it is a list, or as null if it is blank.
type Value struct {
	Text string
	List bool
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.Text == "":
		return []byte("null"), nil
	case v.List:
		return json.Marshal(strings.Split(v.Text, model.ListSeparator))
	}
	return json.Marshal(v.Text)
}

// A Message is an event on its way to one subscriber. It has either a Change or a Notice.
type Message struct {
	ID, Kind, Subject string
	Time              time.Time
	Revision          model.Revision
	Change            *Change
	Notice            json.RawMessage
	// Replayed says that the subscriber has had newer events, so this one tells nothing of the current record.
	Replayed bool
	// Mark is where the subscriber stands once it has this message.
	Mark Mark
}

func (m *Message) encode(subscriber string) ([]byte, error) {
	if m.Change == nil {
		return envelop(m, subscriber, "nayose.notice.", m.Notice)
	}
	return envelop(m, subscriber, "nayose.record.", m.Change)
}

func envelop[Data any](m *Message, subscriber, prefix string, data Data) ([]byte, error) {
	return json.Marshal(Envelope[Data]{
		"1.0", m.ID, "/nayose/subscribers/" + subscriber, prefix + m.Kind, m.Subject, m.Time, "application/json", "urn:nayose:events:1", data,
	})
}
