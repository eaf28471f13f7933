package kafka

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
)

// A Topic is one to produce to.
type Topic struct {
	Name string
	// Compacted says that it keeps the last message of each key for ever, rather than every message for a time.
	Compacted bool
	// Partitions is how many it is created with.
	Partitions int
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// CheckTopicName refuses what a broker would.
func CheckTopicName(name string) error {
	if !topicName.MatchString(name) || name == "." || name == ".." {
		return fmt.Errorf("%q is not a topic's name, which is up to 249 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

const cleanupPolicy = "cleanup.policy"

func (t Topic) policy() string {
	if t.Compacted {
		return "compact"
	}
	return "delete"
}

// Has reports whether the cluster has a topic.
func (p *Producer) Has(ctx context.Context, topic string) (bool, error) {
	_, err := p.partitions(ctx, topic)
	if errors.Is(err, kafkago.UnknownTopicOrPartition) {
		return false, nil
	}
	return err == nil, err
}

// Prepare creates a topic that is missing, and refuses one whose cleanup policy would lose what it is there to keep.
func (p *Producer) Prepare(ctx context.Context, topic Topic) error {
	has, err := p.Has(ctx, topic.Name)
	if err == nil && !has {
		err = p.create(ctx, topic)
	}
	if err != nil {
		return err
	}
	var policies []string
	err = p.retrying(ctx, func() (err error) {
		policies, err = p.policies(ctx, topic.Name)
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("reading the %s of the topic %s, which needs the right DescribeConfigs: %w", cleanupPolicy, topic.Name, err)
	case !slices.Equal(policies, []string{topic.policy()}):
		loses := "all but the last event of each record"
		if topic.Compacted {
			loses = "records that have not changed for a while"
		}
		return fmt.Errorf("the topic %s has %s=%s, which would lose %s; set it to %s, or name another topic",
			topic.Name, cleanupPolicy, strings.Join(policies, ","), loses, topic.policy())
	}
	return nil
}

func (p *Producer) create(ctx context.Context, topic Topic) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	cluster, err := p.client.Metadata(ctx, &kafkago.MetadataRequest{Topics: []string{topic.Name}})
	if err != nil {
		return err
	}
	// A broker's own default is one copy, with which acknowledgement by all replicas would mean little.
	const replicas = 3
	made, err := p.client.CreateTopics(ctx, &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
		Topic: topic.Name, NumPartitions: topic.Partitions, ReplicationFactor: min(replicas, len(cluster.Brokers)),
		ConfigEntries: []kafkago.ConfigEntry{{ConfigName: cleanupPolicy, ConfigValue: topic.policy()}},
	}}})
	if err == nil {
		err = made.Errors[topic.Name]
	}
	if err != nil && !errors.Is(err, kafkago.TopicAlreadyExists) {
		return fmt.Errorf("the topic %s is missing, and could not be created with %s=%s: %w", topic.Name, cleanupPolicy, topic.policy(), err)
	}
	return nil
}

func (p *Producer) policies(ctx context.Context, topic string) (policies []string, err error) {
	described, err := p.client.DescribeConfigs(ctx, &kafkago.DescribeConfigsRequest{Resources: []kafkago.DescribeConfigRequestResource{{
		ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic, ConfigNames: []string{cleanupPolicy},
	}}})
	if err != nil {
		return nil, err
	}
	for _, resource := range described.Resources {
		if resource.Error != nil {
			return nil, resource.Error
		}
		for _, entry := range resource.ConfigEntries {
			if entry.ConfigName == cleanupPolicy {
				policies = strings.Split(entry.ConfigValue, ",")
			}
		}
	}
	return policies, nil
}
