package publish

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors/kafka"
	"github.com/nayose-mdm/nayose/connectors/webhook"
	"github.com/nayose-mdm/nayose/internal/config"
)

// A sink is where a subscriber's messages go.
type sink interface {
	// send returns when all the messages have been taken. After an error, some may have been.
	send(ctx context.Context, messages []Message) error
	Close()
}

const (
	eventType = "application/cloudevents+json; charset=utf-8"
	batchType = "application/cloudevents-batch+json; charset=utf-8"
)

type kafkaSink struct {
	*kafka.Producer
	subscriber string
	spec       *config.SubscriberKafka
}

// prepare makes the topics ready. If that of records is missing, it calls lacking before it creates it.
func (k kafkaSink) prepare(ctx context.Context, lacking func() error) error {
	const usualPartitions = 6
	for _, topic := range []kafka.Topic{{Name: k.spec.Events}, {Name: k.spec.Records, Compacted: true}} {
		if topic.Partitions = cmp.Or(k.spec.Partitions, usualPartitions); topic.Name == "" {
			continue
		}
		has, err := k.Has(ctx, topic.Name)
		if err == nil && !has && topic.Compacted {
			err = lacking()
		}
		if err == nil {
			err = k.Prepare(ctx, topic)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k kafkaSink) send(ctx context.Context, messages []Message) (err error) {
	out := make([]kafka.Message, 0, 2*len(messages))
	for _, m := range messages {
		if k.spec.Events != "" {
			event := kafka.Message{Topic: k.spec.Events, Key: m.Subject, ContentType: eventType}
			if event.Value, err = m.encode(k.subscriber); err != nil {
				return err
			}
			out = append(out, event)
		}
		if k.spec.Records == "" || m.Change == nil || m.Replayed {
			continue
		}
		record := kafka.Message{Topic: k.spec.Records, Key: m.Subject, ContentType: "application/json"}
		if m.Change.Record != nil {
			if record.Value, err = json.Marshal(m.Change.Record); err != nil {
				return err
			}
		}
		out = append(out, record)
	}
	return k.Produce(ctx, out)
}

type webhookSink struct {
	*webhook.Webhook
	subscriber string
	batched    bool
}

func (w webhookSink) send(ctx context.Context, messages []Message) (err error) {
	events, ids := make([][]byte, len(messages)), sha256.New()
	for i, m := range messages {
		if events[i], err = m.encode(w.subscriber); err != nil {
			return err
		}
		fmt.Fprintln(ids, m.ID)
	}
	// A batch that is sent again may hold more, and must not then be taken for a repeat.
	id := fmt.Sprintf("%s_%.12x", w.subscriber, ids.Sum(nil))
	if !w.batched {
		return w.Post(ctx, id, eventType, events[0])
	}
	return w.Post(ctx, id, batchType, fmt.Appendf(nil, "[%s]", bytes.Join(events, []byte(","))))
}
