package shape

import (
	"encoding/base64"
	"time"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Load is one delivery and what became of it.
type Load struct {
	ID          int64     `json:"id"`
	Feed        string    `json:"feed"`
	File        string    `json:"file"`
	Time        time.Time `json:"time" doc:"The source's time of the file."`
	Received    time.Time `json:"received"`
	Sender      string    `json:"sender"`
	Size        int64     `json:"size"`
	SHA256      string    `json:"sha256" doc:"Blank for a subject who may not see the file's rows."`
	Status      string    `json:"status" enum:"pending,held,refused,applied,discarded,undone"`
	Cause       *string   `json:"cause,omitempty"`
	Step        *string   `json:"step,omitempty" enum:"decode,check,apply" doc:"The step at which a pending load has failed."`
	Failures    int       `json:"failures,omitempty"`
	Repeat      bool      `json:"repeat,omitempty" doc:"It had been applied before it was sent again."`
	Revision    *int64    `json:"revision,omitempty"`
	Rows        int64     `json:"rows"`
	Applied     int64     `json:"applied"`
	Unchanged   int64     `json:"unchanged"`
	Skipped     int64     `json:"skipped"`
	Quarantined int64     `json:"quarantined"`
	Retired     int64     `json:"retired" doc:"The source records that it retired."`
	Repeated    *int64    `json:"repeated,omitempty" doc:"The movements whose IDs earlier loads had, unchanged or not. Absent until they have been counted."`
}

// LoadOf converts a load.
func LoadOf(l *hub.Load) *Load {
	return &Load{
		ID: int64(l.ID), Feed: l.Feed, File: l.File, Time: l.Time, Received: l.Received, Sender: l.Sender, Size: l.Size, SHA256: l.SHA256,
		Status: string(l.Status), Cause: Optional(l.Cause), Step: Optional(l.Step), Failures: l.Failures, Repeat: l.Repeat, Revision: Optional(int64(l.Revision)),
		Rows: l.Rows, Applied: l.Applied, Unchanged: l.Unchanged, Skipped: l.Skipped, Quarantined: l.Quarantined, Retired: l.Retired,
		Repeated: l.Repeated,
	}
}

// A QuarantinedRow is a row that a load could not take.
type QuarantinedRow struct {
	Load  int64   `json:"load"`
	Row   int64   `json:"row"`
	Place string  `json:"place"`
	Key   *string `json:"key,omitempty"`
	Date  *string `json:"date,omitempty" format:"date"`
	Field *string `json:"field,omitempty"`
	Cause string  `json:"cause"`
	Raw   string  `json:"raw" doc:"The row's bytes, in base64."`
}

func quarantinedRowOf(r hub.QuarantinedRow) *QuarantinedRow {
	return &QuarantinedRow{int64(r.Load), r.Row, r.Place, Optional(r.Key), date(r.Date), Optional(r.Field), r.Cause, base64.StdEncoding.EncodeToString(r.Raw)}
}

// Effects are what a revision changes, or would. Each API adds the example events in its own form.
type Effects struct {
	Revision       *int64        `json:"revision,omitempty" doc:"Absent when nothing was committed."`
	AlreadyInForce bool          `json:"alreadyInForce,omitempty" doc:"The configuration file is the one in force."`
	Counts         []*EventCount `json:"counts"`
	Rereads        []*Reread     `json:"rereads"`
}

// An EventCount counts the events of one kind on one entity.
type EventCount struct {
	Entity string `json:"entity"`
	Kind   string `json:"kind"`
	Count  int    `json:"count"`
}

// A Reread says how many of a load's rows were quarantined before, and how many are after.
type Reread struct {
	Load   int64  `json:"load"`
	File   string `json:"file"`
	Before int64  `json:"before"`
	After  int64  `json:"after"`
}

// EffectsOf converts effects, which are nil for a configuration that is already in force, and returns their examples.
func EffectsOf(e *hub.Effects) (Effects, []hub.Event) {
	inForce := e == nil
	if inForce {
		e = &hub.Effects{}
	}
	return Effects{
		Revision: Optional(int64(e.Revision)), AlreadyInForce: inForce,
		Counts:  Each(e.Counts, func(n hub.EventCount) *EventCount { return &EventCount{n.Entity, n.Kind, n.Count} }),
		Rereads: Each(e.Rereads, func(r hub.Reread) *Reread { return &Reread{int64(r.Load), r.File, r.Before, r.After} }),
	}, e.Examples
}
