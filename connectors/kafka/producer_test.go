package kafka_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/kafka"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

func TestOrderSurvivesDroppedConnections(t *testing.T) {
	cluster, requests := testkafka.New(t), 0
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if acks := request.(*kmsg.ProduceRequest).Acks; acks != -1 {
			t.Errorf("a request has acks=%d", acks)
		}
		cluster.KeepControl()
		requests++
		return nil, errors.New("dropped"), requests == 2 || requests == 5
	})
	producer, err := (&kafka.Spec{Brokers: []string{cluster.Address}}).Producer()
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	var messages []kafka.Message
	for i := range 400 {
		messages = append(messages, kafka.Message{Topic: "events", Key: strconv.Itoa(i % 8), Value: fmt.Appendf(nil, "%-10000d", i/8)})
	}
	if err := producer.Prepare(t.Context(), kafka.Topic{Name: "events", Partitions: 2}); err != nil {
		t.Fatal(err)
	}
	for failures := 0; producer.Produce(t.Context(), messages) != nil; failures++ {
		if failures == 2 {
			t.Fatal("it failed more often than a connection was dropped")
		}
	}
	next := map[string]int{}
	for _, m := range cluster.Read("events") {
		n, _ := strconv.Atoi(strings.TrimSpace(string(m.Value)))
		if n > next[m.Key] {
			t.Fatalf("the key %s has %d before %d", m.Key, n, next[m.Key])
		}
		next[m.Key] = n + 1
	}
	for key := range 8 {
		if n := next[strconv.Itoa(key)]; n != 50 {
			t.Errorf("the key %d ends at %d of 50", key, n)
		}
	}
	if err := producer.Prepare(t.Context(), kafka.Topic{Name: "events", Compacted: true}); err == nil {
		t.Error("a topic that deletes by age was taken for records")
	}
}

func TestConnectionsAreEncryptedBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		spec      kafka.Spec
		encrypted bool
	}{
		{kafka.Spec{Brokers: []string{"localhost:9092", "[::1]:9092"}}, false},
		{kafka.Spec{Brokers: []string{"localhost:9092"}, TLS: &connectors.TLS{}}, true},
		{kafka.Spec{Brokers: []string{"localhost:9092", "kafka.invalid:9092"}}, true},
		{kafka.Spec{Brokers: []string{"kafka.invalid:9092"}, Plaintext: true}, false},
	} {
		// Making a transport connects to nothing.
		if transport, err := c.spec.Transport(); err != nil || (transport.TLS != nil) != c.encrypted {
			t.Errorf("%+v: encrypted should be %t: %v", c.spec, c.encrypted, err)
		}
	}
}
