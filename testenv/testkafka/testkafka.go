// Package testkafka gives tests a cluster that speaks Kafka's protocol, and that keeps its data while it is stopped.
package testkafka

import (
	"errors"
	"io"
	"net"
	"strconv"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// A Cluster has one broker, and is stopped when its test ends.
type Cluster struct {
	*kfake.Cluster
	// Address is the broker's host:port.
	Address string
	t       testing.TB
	options []kfake.Opt
}

// New starts a cluster on loopback.
func New(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	c := &Cluster{t: t, options: append([]kfake.Opt{kfake.NumBrokers(1), kfake.DataDir(testdb.Folder(t))}, options...)}
	c.Start()
	t.Cleanup(c.Stop)
	c.Address = c.ListenAddrs()[0]
	_, text, _ := net.SplitHostPort(c.Address)
	port, _ := strconv.Atoi(text)
	c.options = append(c.options, kfake.Ports(port))
	return c
}

// Start brings a stopped cluster back, at the same address.
func (c *Cluster) Start() {
	c.t.Helper()
	var err error
	if c.Cluster, err = kfake.NewCluster(c.options...); err != nil {
		c.t.Fatal(err)
	}
}

// Stop drops every connection, and refuses new ones.
func (c *Cluster) Stop() {
	if c.Cluster != nil {
		c.Close()
		c.Cluster = nil
	}
}

// Client returns a client for a cluster without TLS or SASL.
func (c *Cluster) Client() *kafkago.Client {
	transport := &kafkago.Transport{}
	c.t.Cleanup(transport.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(c.Address), Transport: transport}
}

// A Message with a nil Value is a tombstone.
type Message struct {
	Partition int
	Key       string
	Value     []byte
}

// Read returns all that a topic holds, partition after partition. A topic that is missing holds nothing.
func (c *Cluster) Read(topic string) (messages []Message) {
	c.t.Helper()
	client := c.Client()
	defer client.Transport.(*kafkago.Transport).CloseIdleConnections()
	cluster, err := client.Metadata(c.t.Context(), &kafkago.MetadataRequest{Topics: []string{topic}})
	c.check(err)
	for partition := range cluster.Topics[0].Partitions {
		for offset, end := int64(0), int64(1); offset < end; {
			page, err := client.Fetch(c.t.Context(), &kafkago.FetchRequest{
				Topic: topic, Partition: partition, Offset: offset, MaxBytes: 8 << 20, MaxWait: time.Second,
			})
			c.check(err)
			c.check(page.Error)
			for end = page.HighWatermark; ; {
				record, err := page.Records.ReadRecord()
				if errors.Is(err, io.EOF) {
					break
				}
				c.check(err)
				key, err1 := kafkago.ReadAll(record.Key)
				value, err2 := kafkago.ReadAll(record.Value)
				if c.check(errors.Join(err1, err2)); record.Offset >= offset {
					messages, offset = append(messages, Message{partition, string(key), value}), record.Offset+1
				}
			}
		}
	}
	return messages
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
