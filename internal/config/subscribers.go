package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/kafka"
	"github.com/nayose-mdm/nayose/connectors/webhook"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A SubscriberSpec is a system that is sent change events.
type SubscriberSpec struct {
	// What it is, for people.
	Description string `yaml:"description,omitempty"`
	// Its claims, such as {role: [viewer], bottler: [east]}. It is sent only what the policies let such a subject read.
	Subject access.Claims `yaml:"subject"`
	// The entities whose events it wants. Left out, all.
	Entities []string `yaml:"entities,omitempty"`
	// Whether it wants events about no golden record, such as corrected payments. Left out, it does unless it lists entities.
	Notices *bool `yaml:"notices,omitempty"`
	// What it is sent of the time before it was configured: snapshot (each record as it then stood, the default), history (every event) or nothing.
	Start string `yaml:"start,omitempty"`
	// Kafka topics to write to.
	Kafka *SubscriberKafka `yaml:"kafka,omitempty"`
	// In place of that, a URL to post to.
	Webhook *SubscriberWebhook `yaml:"webhook,omitempty"`
}

// The starts.
const (
	StartSnapshot = "snapshot"
	StartHistory  = "history"
	StartNothing  = "nothing"
)

// A SubscriberKafka is a subscriber's cluster and topics. It needs at least one of the topics.
type SubscriberKafka struct {
	kafka.Spec `yaml:",inline"`
	// The topic of events.
	Events string `yaml:"events,omitempty"`
	// The compacted topic of current records.
	Records string `yaml:"records,omitempty"`
	// How many partitions a missing topic is created with. 6 unless set.
	Partitions int `yaml:"partitions,omitempty"`
}

// A SubscriberWebhook is a subscriber's receiver.
type SubscriberWebhook struct {
	webhook.Spec `yaml:",inline"`
	// Sends JSON arrays of up to this many events, at most 500. Left out, each request is one event.
	Batch int `yaml:"batch,omitempty"`
}

// MaxBatch is the most events that are sent at once.
const MaxBatch = 500

// Wants reports whether the subscriber follows an entity.
func (s *SubscriberSpec) Wants(entity string) bool {
	return len(s.Entities) == 0 || slices.Contains(s.Entities, entity)
}

// WantsNotices reports whether the subscriber follows notices.
func (s *SubscriberSpec) WantsNotices() bool {
	if s.Notices != nil {
		return *s.Notices
	}
	return len(s.Entities) == 0
}

// RecordsTopic returns the name of the compacted topic, if there is one.
func (s *SubscriberSpec) RecordsTopic() string {
	if s.Kafka == nil {
		return ""
	}
	return s.Kafka.Records
}

func (c *Config) compileSubscribers(doc document, _ connectors.ReadFile) error {
	subscribers, err := names(doc, c.Spec.Subscribers, nil, "subscribers")
	if err != nil {
		return err
	}
	writers := map[[2]string]string{}
	for _, name := range subscribers {
		s := c.Spec.Subscribers[name]
		err := c.checkSubscriber(&s)
		if err == nil && s.Kafka != nil {
			err = s.Kafka.reserve(name, writers)
		}
		if err != nil {
			return model.At(err, "subscribers", name)
		}
	}
	return nil
}

func (c *Config) checkSubscriber(s *SubscriberSpec) error {
	if len(s.Subject) == 0 {
		return errors.New("a subscriber needs a subject, such as {role: [viewer]}, whose policies say what it is sent")
	}
	if err := c.Policies.CheckClaims(s.Subject); err != nil {
		return model.At(err, "subject")
	}
	if err := model.AllKnown("entity", s.Entities, c.EntityNames()); err != nil {
		return model.At(err, "entities")
	}
	if err := model.AllKnown("start", []string{cmp.Or(s.Start, StartSnapshot)}, []string{StartSnapshot, StartHistory, StartNothing}); err != nil {
		return model.At(err, "start")
	}
	switch {
	case (s.Kafka == nil) == (s.Webhook == nil):
		return errors.New("a subscriber needs either kafka or webhook")
	case s.Start == StartNothing && s.RecordsTopic() != "":
		return model.At(errors.New("the topic of records would lack all that do not change; start with a snapshot"), "start")
	case s.Kafka != nil:
		return model.At(s.Kafka.check(), "kafka")
	case s.Webhook.Batch < 0 || s.Webhook.Batch > MaxBatch:
		return model.At(fmt.Errorf("a batch is from 1 to %d events", MaxBatch), "webhook", "batch")
	}
	return model.At(s.Webhook.Check(), "webhook")
}

func (k *SubscriberKafka) check() error {
	switch {
	case k.Events == k.Records:
		return errors.New("it needs a topic of events, one of records, or two different ones")
	case k.Partitions < 0:
		return model.At(errors.New("a topic needs at least one partition"), "partitions")
	}
	return k.Check()
}

// reserve refuses a topic that another subscriber writes, as their keys would overwrite and their views mix.
func (k *SubscriberKafka) reserve(name string, writers map[[2]string]string) error {
	for _, topic := range [][2]string{{"events", k.Events}, {"records", k.Records}} {
		if topic[1] == "" {
			continue
		}
		err := kafka.CheckTopicName(topic[1])
		for _, broker := range k.Brokers {
			place := [2]string{strings.ToLower(broker), topic[1]}
			if other := writers[place]; other != "" && other != name {
				err = fmt.Errorf("the subscriber %s writes this topic too; give each its own", other)
			}
			writers[place] = name
		}
		if err != nil {
			return model.At(err, "kafka", topic[0])
		}
	}
	return nil
}
