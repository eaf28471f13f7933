package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Subscription is a topic that the hub consumes.
type Subscription struct {
	Spec `yaml:",inline"`
	// The topic. Its messages are JSON objects.
	Topic string `yaml:"topic"`
	// The consumer group, which nothing else may use. Unless set, it is nayose- and the pull's name.
	Group string `yaml:"group,omitempty"`
}

// Check finds what is wrong without reading a secret or a file.
func (s *Subscription) Check() error {
	if err := s.Spec.Check(); err != nil {
		return err
	}
	return model.At(CheckTopicName(s.Topic), "topic")
}

// A Consumer is a member of a group. One goroutine uses it at a time.
type Consumer struct {
	topic      string
	client     *kafkago.Client
	transport  *kafkago.Transport
	group      *kafkago.ConsumerGroup
	generation *kafkago.Generation
	// superseded is closed when the group's partitions are shared out anew.
	superseded chan struct{}
}

const (
	// sessionTimeout is how long a process that has died keeps its partitions.
	sessionTimeout = 10 * time.Second
	fetchTimeout   = 30 * time.Second
	fetchesAtOnce  = 8
)

// Join joins a group. It fails if the topic is not there, and never makes it.
func (s *Subscription) Join(ctx context.Context, group string) (*Consumer, error) {
	dialer, err1 := s.Dialer()
	transport, err2 := s.Transport()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	c := &Consumer{topic: s.Topic, transport: transport, client: &kafkago.Client{Addr: kafkago.TCP(s.Brokers...), Transport: transport, Timeout: fetchTimeout}}
	found, err := c.client.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{s.Topic}})
	if err == nil && len(found.Topics) == 1 {
		err = found.Topics[0].Error
	}
	if err == nil {
		c.group, err = kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
			ID: group, Brokers: s.Brokers, Dialer: dialer, Topics: []string{s.Topic}, SessionTimeout: sessionTimeout, WatchPartitionChanges: true,
		})
	}
	if err != nil {
		transport.CloseIdleConnections()
		return nil, fmt.Errorf("the topic %s: %w", s.Topic, err)
	}
	return c, nil
}

// Close leaves the group.
func (c *Consumer) Close() {
	_ = c.group.Close() // It cannot fail.
	c.transport.CloseIdleConnections()
}

// assigned returns this member's partitions, waiting for them if the group has changed.
func (c *Consumer) assigned(ctx context.Context) ([]kafkago.PartitionAssignment, error) {
	select {
	case <-c.superseded:
		c.generation = nil
	default:
	}
	for c.generation == nil {
		generation, err := c.group.Next(ctx)
		if errors.Is(err, kafkago.RebalanceInProgress) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("joining the group: %w", err)
		}
		superseded := make(chan struct{})
		generation.Start(func(ctx context.Context) {
			<-ctx.Done()
			close(superseded)
		})
		c.generation, c.superseded = generation, superseded
	}
	return c.generation.Assignments[c.topic], nil
}

// Fetch returns a batch for each of this member's partitions, from the given offset or else from the partition's start.
// It does not wait for messages.
func (c *Consumer) Fetch(ctx context.Context, from map[int]int64) ([]Batch, error) {
	partitions, err := c.assigned(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	batches := make([]Batch, len(partitions))
	var fetching errgroup.Group
	fetching.SetLimit(fetchesAtOnce)
	for i, partition := range partitions {
		fetching.Go(func() (err error) {
			offset, known := from[partition.ID]
			// Each gets a share, so that a round's memory does not grow with the partitions.
			if batches[i], err = c.fetch(ctx, partition.ID, offset, known, min(maxBatchBytes, maxRoundBytes/len(partitions))); err != nil {
				return fmt.Errorf("partition %d of %s: %w", partition.ID, c.topic, err)
			}
			return nil
		})
	}
	return batches, fetching.Wait()
}

// Commit tells the group the offset that comes next in each partition. It reports false if the group has just changed.
func (c *Consumer) Commit(next map[int]int64) (bool, error) {
	select {
	case <-c.superseded:
		return false, nil
	default:
	}
	err := c.generation.CommitOffsets(map[string]map[int]int64{c.topic: next})
	if errors.Is(err, kafkago.RebalanceInProgress) || errors.Is(err, kafkago.IllegalGeneration) || errors.Is(err, kafkago.UnknownMemberId) {
		return false, nil
	}
	return err == nil, err
}
