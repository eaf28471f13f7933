package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/nayose-mdm/nayose/testenv/testkafka"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

func TestKafkaPull(t *testing.T) {
	cluster := testkafka.New(t, kfake.SeedTopics(2, "items"))
	h := pullingHub(t, "", "topic: {feeds: messages, kafka: {brokers: [%q], topic: items}}", cluster.Address)
	produce := func(partition string, lines ...string) {
		testserver.Run(t, []byte(strings.Join(lines, "\n")+"\n"), "kcat", "-P", "-b", cluster.Address, "-t", "items", "-p", partition, "-K", "|", "-Z", "-z", "gzip")
	}
	item := func(key int, name string) string { return fmt.Sprintf(`%d|{"id": %[1]d, "name": %q}`, key, name) }
	committed := func() (sum int64) {
		reply, err := cluster.Client().OffsetFetch(t.Context(), &kafkago.OffsetFetchRequest{GroupID: "nayose-topic", Topics: map[string][]int{"items": {0, 1}}})
		if err != nil {
			t.Fatal(err)
		}
		for _, partition := range reply.Topics["items"] {
			sum += max(partition.CommittedOffset, 0)
		}
		return sum
	}

	produce("0", item(1, "z"), item(1, "y"), "7|{cut", "8|[1]", "9|\xff\xfe", "10|"+strings.Repeat(`{"a":`, 70)+"1"+strings.Repeat("}", 70), "11|x", "12|x", item(1, "a"))
	produce("1", item(2, "b"), item(3, "c"))
	wantSaid(t, h.run("pull", "topic"), "11 rows: 5 applied, 6 quarantined")
	h.wantItems("a b c")
	wantSaid(t, h.run("load", "show", "1"), "partition 0 offset 2: the message is not JSON")
	if wantSaid(t, h.run("pull", "topic"), "nothing new"); committed() != 11 {
		t.Errorf("the group has committed %d messages", committed())
	}
	produce("1", "2|")
	wantSaid(t, h.run("pull", "topic"), "1 record retired")
	h.wantItems("a c")

	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.Address), kgo.TransactionalID("p"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		t.Fatal(err)
	}
	for key, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		record := &kgo.Record{Topic: "items", Value: fmt.Appendf(nil, `{"id": %d, "name": "%v"}`, 20+key, end)}
		if err := errors.Join(producer.BeginTransaction(), producer.ProduceSync(t.Context(), record).FirstErr(), producer.EndTransaction(t.Context(), end)); err != nil {
			t.Fatal(err)
		}
	}
	producer.Close()
	h.run("pull", "topic")
	h.wantItems("a c true")
	h.run("pull", "reset", "topic")
	wantSaid(t, h.run("pull", "topic"), ": 0 applied")
	h.wantItems("a c true")

	s := h.serve()
	produce("1", item(2, "back"))
	waitUntil(t, "the server has consumed", func() bool { return h.itemNames() == "a back c true" })
	wantSaid(t, h.fail("pull", "topic"), "a serving hub consumes")
	cluster.Stop()
	waitUntil(t, "the broker is missed", func() bool { return strings.Contains(s.log(), "pull topic: ") })
	cluster.Start()
	produce("0", item(1, "again"))
	waitUntil(t, "the server has consumed again", func() bool { return h.itemNames() == "again back c true" })
	s.stop()
	h.run("verify")
}
