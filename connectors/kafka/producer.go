package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// A Producer writes to topics. It has one request in flight for each partition, and none follows one that failed, so
// messages of one key keep their order. A retry can repeat some.
type Producer struct {
	client    *kafkago.Client
	transport *kafkago.Transport
	brokers   string
}

const (
	requestTimeout = 10 * time.Second
	// requestBytes is half of what a broker takes in one batch by default.
	requestBytes = 512 << 10
)

// Producer reads the secrets and certificates. It connects when first used, and must be closed.
func (s *Spec) Producer() (*Producer, error) {
	transport, err := s.Transport()
	if err != nil {
		return nil, err
	}
	client := &kafkago.Client{Addr: kafkago.TCP(s.Brokers...), Timeout: requestTimeout, Transport: transport}
	return &Producer{client, transport, strings.Join(s.Brokers, ", ")}, nil
}

// Close drops the connections.
func (p *Producer) Close() { p.transport.CloseIdleConnections() }

// A Message with a nil Value is a tombstone.
type Message struct {
	Topic, Key  string
	ContentType string
	Value       []byte
}

// Rejected reports whether an error is the brokers' verdict on the messages themselves, which no retry will change.
func Rejected(err error) bool {
	return errors.Is(err, kafkago.MessageSizeTooLarge) || errors.Is(err, kafkago.RecordListTooLarge) || errors.Is(err, kafkago.InvalidRecord)
}

// A lane is the messages that have yet to reach one partition.
type lane struct {
	topic     string
	partition int
	messages  []Message
	err       error
}

// Produce returns when every in-sync replica has every message, in the partition that Java's client would choose.
func (p *Producer) Produce(ctx context.Context, messages []Message) error {
	var lanes []*lane
	err := p.retrying(ctx, func() (err error) {
		lanes, err = p.route(ctx, messages)
		return err
	})
	if err != nil {
		return err
	}
	return p.retrying(ctx, func() error {
		var sending sync.WaitGroup
		for _, l := range lanes {
			sending.Go(func() { l.err = p.drain(ctx, l) })
		}
		sending.Wait()
		for _, l := range lanes {
			if l.err != nil {
				return fmt.Errorf("writing to partition %d of the topic %s: %w", l.partition, l.topic, l.err)
			}
		}
		return nil
	})
}

// retrying rides out a change of leader or a dropped connection, asking anew who leads what.
func (p *Producer) retrying(ctx context.Context, try func() error) error {
	const longest = 1500 * time.Millisecond
	for pause, start := 50*time.Millisecond, time.Now(); ; pause *= 2 {
		err := try()
		if err == nil || Rejected(err) || time.Since(start) > longest {
			return err
		}
		p.Close()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// partitions returns the numbers of a topic's partitions, from the transport's cache.
func (p *Producer) partitions(ctx context.Context, topic string) ([]int, error) {
	cluster, err := p.client.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{topic}})
	switch {
	case err != nil:
		return nil, fmt.Errorf("reaching Kafka at %s: %w", p.brokers, err)
	case len(cluster.Topics) == 1 && cluster.Topics[0].Error != nil:
		return nil, fmt.Errorf("the topic %s: %w", topic, cluster.Topics[0].Error)
	case len(cluster.Topics) != 1 || len(cluster.Topics[0].Partitions) == 0:
		return nil, fmt.Errorf("the topic %s has no partitions yet", topic)
	}
	numbers := make([]int, len(cluster.Topics[0].Partitions))
	for i := range numbers {
		numbers[i] = i
	}
	return numbers, nil
}

func (p *Producer) route(ctx context.Context, messages []Message) (lanes []*lane, err error) {
	partitions, byTopic := map[string][]int{}, map[string][]*lane{}
	for _, m := range messages {
		if partitions[m.Topic] == nil {
			if partitions[m.Topic], err = p.partitions(ctx, m.Topic); err != nil {
				return nil, err
			}
			byTopic[m.Topic] = make([]*lane, len(partitions[m.Topic]))
		}
		n, own := kafkago.Murmur2Balancer{}.Balance(kafkago.Message{Key: []byte(m.Key)}, partitions[m.Topic]...), byTopic[m.Topic]
		if own[n] == nil {
			own[n] = &lane{topic: m.Topic, partition: n}
			lanes = append(lanes, own[n])
		}
		own[n].messages = append(own[n].messages, m)
	}
	return lanes, nil
}

func (p *Producer) drain(ctx context.Context, l *lane) error {
	for len(l.messages) > 0 {
		var records []kafkago.Record
		size := 0
		for _, m := range l.messages {
			if size += len(m.Key) + len(m.Value); size > requestBytes && records != nil {
				break
			}
			record := kafkago.Record{Key: kafkago.NewBytes([]byte(m.Key)), Value: kafkago.NewBytes(m.Value)}
			if m.Value != nil {
				record.Headers = []kafkago.Header{{Key: "content-type", Value: []byte(m.ContentType)}}
			}
			records = append(records, record)
		}
		answer, err := p.client.Produce(ctx, &kafkago.ProduceRequest{
			Topic: l.topic, Partition: l.partition, RequiredAcks: kafkago.RequireAll, Records: kafkago.NewRecordReader(records...),
		})
		if err == nil {
			err = answer.Error
		}
		if err != nil {
			return err
		}
		l.messages = l.messages[len(records):]
	}
	return nil
}
