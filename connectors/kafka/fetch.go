package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/nayose-mdm/nayose/connectors/messages"
)

// A Batch is a run of one partition's committed messages.
type Batch struct {
	Partition int
	Messages  []messages.Message
	// Next is the offset from which to fetch next, and End the one after the partition's last committed message.
	Next, End int64
	// Lost counts the offsets that the broker dropped before they were fetched.
	Lost int64
}

// A broker sends one batch of a producer's whole even if it is past these limits.
const (
	maxBatchBytes = 1 << 20
	maxRoundBytes = 8 << 20
)

// ErrShorter is the error of a partition that ends before an offset that has been read.
var ErrShorter = errors.New("it ends before what has been read of it, so the topic has been cut short or made anew")

// fetch speaks the protocol itself, since kafka-go's readers pass on the messages of aborted transactions.
func (c *Consumer) fetch(ctx context.Context, partition int, offset int64, known bool, limit int) (Batch, error) {
	b := Batch{Partition: partition, Next: offset}
	reply, err := c.request(ctx, partition, offset, limit)
	if errors.Is(err, kafkago.OffsetOutOfRange) {
		if b.Next, err = c.firstOffset(ctx, partition); err != nil {
			return b, err
		}
		if b.Next <= offset {
			return b, ErrShorter
		}
		if known {
			b.Lost = b.Next - offset
		}
		reply, err = c.request(ctx, partition, b.Next, limit)
	}
	if err != nil {
		return b, err
	}
	b.End = reply.LastStableOffset
	stream, sent := reply.RecordSet.Records.(*protocol.RecordStream)
	if !sent {
		return b, nil
	}
	start, aborted := b.Next, reply.AbortedTransactions
	for _, records := range stream.Records {
		wanted := true
		switch batch := records.(type) {
		case *protocol.ControlBatch:
			// It ends its producer's transaction.
			wanted, aborted = false, slices.DeleteFunc(aborted, begunBy(batch.ProducerID, batch.BaseOffset))
		case *protocol.RecordBatch:
			wanted = !batch.Attributes.Transactional() || !slices.ContainsFunc(aborted, begunBy(batch.ProducerID, batch.BaseOffset))
		}
		if err := b.add(records, wanted); err != nil {
			return b, err
		}
	}
	// Compaction can leave a producer's batch with no messages, and kafka-go does not tell where that ends.
	if b.Next == start && b.Next < b.End && len(b.Messages) == 0 {
		b.Next++
	}
	return b, nil
}

func begunBy(producer, offset int64) func(fetch.ResponseTransaction) bool {
	return func(t fetch.ResponseTransaction) bool { return t.ProducerID == producer && t.FirstOffset <= offset }
}

func (b *Batch) add(records protocol.RecordReader, wanted bool) error {
	for {
		record, err := records.ReadRecord()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		key, err1 := release(record.Key)
		value, err2 := release(record.Value)
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		if record.Offset < b.Next {
			continue
		}
		if b.Next = record.Offset + 1; wanted {
			b.Messages = append(b.Messages, messages.Message{Partition: b.Partition, Offset: record.Offset, Time: record.Time, Key: key, Value: value})
		}
	}
}

// release copies bytes out of kafka-go's buffers.
func release(held protocol.Bytes) ([]byte, error) {
	if held == nil {
		return nil, nil
	}
	defer held.Close()
	return protocol.ReadAll(held)
}

func (c *Consumer) request(ctx context.Context, partition int, offset int64, limit int) (*fetch.ResponsePartition, error) {
	answer, err := c.transport.RoundTrip(ctx, c.client.Addr, &fetch.Request{
		ReplicaID: -1, MaxBytes: int32(limit), IsolationLevel: int8(kafkago.ReadCommitted), SessionEpoch: -1,
		Topics: []fetch.RequestTopic{{Topic: c.topic, Partitions: []fetch.RequestPartition{{
			Partition: int32(partition), CurrentLeaderEpoch: -1, FetchOffset: offset, LogStartOffset: -1, PartitionMaxBytes: int32(limit),
		}}}},
	})
	if err != nil {
		return nil, err
	}
	switch reply := answer.(*fetch.Response); {
	case reply.ErrorCode != 0:
		return nil, kafkago.Error(reply.ErrorCode)
	case len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1:
		return nil, errors.New("the broker's answer leaves it out")
	case reply.Topics[0].Partitions[0].ErrorCode != 0:
		return nil, kafkago.Error(reply.Topics[0].Partitions[0].ErrorCode)
	default:
		return &reply.Topics[0].Partitions[0], nil
	}
}

func (c *Consumer) firstOffset(ctx context.Context, partition int) (int64, error) {
	reply, err := c.client.ListOffsets(ctx, &kafkago.ListOffsetsRequest{Topics: map[string][]kafkago.OffsetRequest{c.topic: {kafkago.FirstOffsetOf(partition)}}})
	if err != nil {
		return 0, err
	}
	if found := reply.Topics[c.topic]; len(found) == 1 {
		return found[0].FirstOffset, found[0].Error
	}
	return 0, fmt.Errorf("the broker does not say where partition %d starts", partition)
}
