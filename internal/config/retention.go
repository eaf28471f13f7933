package config

import (
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A RetentionSpec says for how many days the hub keeps what it can do without. What has no setting is kept for ever.
type RetentionSpec struct {
	// Days from its receipt for which an applied file of movements is kept as it came. Its lines stay in the ledger. Files of records are always kept.
	RawFileDays *int `yaml:"raw_file_days,omitempty"`
	// Days for which the change feed and replays have every event. Events and history are one store, which goes by the longer of the two.
	EventDays *int `yaml:"event_days,omitempty"`
	// Days for which records can be read as they were known.
	HistoryDays *int `yaml:"history_days,omitempty"`
}

// maxRetentionDays is a century.
const maxRetentionDays = 36_500

func (c *Config) checkRetention(document, connectors.ReadFile) error {
	r := c.Spec.Retention
	for _, setting := range []struct {
		name string
		days *int
	}{{"raw_file_days", r.RawFileDays}, {"event_days", r.EventDays}, {"history_days", r.HistoryDays}} {
		if days := setting.days; days != nil && (*days < 1 || *days > maxRetentionDays) {
			return model.At(fmt.Errorf("give from 1 to %d days, or leave it out to keep all", maxRetentionDays), "retention", setting.name)
		}
	}
	if (r.EventDays == nil) != (r.HistoryDays == nil) {
		return model.At(errors.New("events and history are one store, so one setting alone would remove nothing; give both event_days and history_days"), "retention")
	}
	return nil
}
