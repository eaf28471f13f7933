package pull

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/kafka"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// consumed is what a topic's pull remembers. It rules over the group's offsets, which only follow it, so that neither a
// group that is wound back nor a hub that is restored repeats or misses a message.
type consumed struct {
	// Next is the offset that comes next in each partition, and Clock the time of the message before, in Unix seconds.
	Next, Clock map[int]int64
	// Sending has the offsets up to which a delivery may have reached the hub, and At is its time. They are noted first, so
	// that after a crash the same messages make the same rows.
	Sending map[int]int64
	At      time.Time
}

// A topic is one membership of a group.
type topic struct {
	*Puller
	*noted[consumed]
	consumer  *kafka.Consumer
	committed map[int]int64
	// ends has where each partition ended when it was last fetched.
	ends map[int]int64
}

// gathering is how long messages are left to gather, once there is no backlog, so that each does not make a load.
const gathering = 200 * time.Millisecond

func (t *topic) join(ctx context.Context) (err error) {
	spec := t.spec()
	if t.noted, err = recall[consumed](ctx, t.Puller, spec.Feeds[0], spec.Kafka.Topic); err != nil {
		return err
	}
	if t.State.Next == nil {
		t.State.Next, t.State.Clock = map[int]int64{}, map[int]int64{}
	}
	t.consumer, err = spec.Kafka.Join(ctx, cmp.Or(spec.Kafka.Group, "nayose-"+t.Name))
	return err
}

func (t *topic) leave() {
	if t.consumer != nil {
		t.consumer.Close()
	}
}

// drain takes the messages that the topic holds now.
func (p *Puller) drain(ctx context.Context, o *Outcome) error {
	t := &topic{Puller: p}
	defer t.leave()
	err := t.round(ctx, o)
	for ends := t.ends; err == nil && t.behind(ends); {
		err = t.round(ctx, o)
	}
	return err
}

func (p *Puller) consume(ctx context.Context) error {
	lock, err := p.Store.Lock(ctx, lockName(p.Name))
	if err != nil {
		return err
	}
	defer lock.Release()
	t := &topic{Puller: p}
	defer t.leave()
	for {
		if o, err := p.run(lock, t.round); err != nil || o.Unfinished {
			return err
		}
		if !t.behind(t.ends) {
			if err := pause(lock, gathering); err != nil {
				return err
			}
		}
	}
}

// behind reports whether a partition that is still this member's has not been read to one of some ends.
func (t *topic) behind(ends map[int]int64) bool {
	for partition := range t.ends {
		if t.State.Next[partition] < ends[partition] {
			return true
		}
	}
	return false
}

// round makes one delivery of what each partition has next, notes that, and only then tells the group.
func (t *topic) round(ctx context.Context, o *Outcome) error {
	if t.consumer == nil {
		if err := t.join(ctx); err != nil {
			return err
		}
	}
	batches, err := t.consumer.Fetch(ctx, t.State.Next)
	if errors.Is(err, kafka.ErrShorter) {
		return fmt.Errorf("%w; to read it from its start, run nayose pull reset %s", err, t.Name)
	} else if err != nil {
		return err
	}
	if len(batches) == 0 {
		return errors.New("the group has given the hub no partition; give the pull a group that nothing else uses")
	}
	lines, after := t.gather(ctx, o, batches)
	var load model.LoadID
	if len(lines) > 0 {
		if t.State.Sending == nil {
			t.State.Sending, t.State.At = after.Next, after.At
			if err := t.save(ctx, t.Puller); err != nil {
				return err
			}
		}
		load, err = t.send(ctx, Delivery{
			Feed: t.spec().Feeds[0], Name: t.Name + ".jsonl", Body: bytes.NewReader(lines), Time: after.At, Modified: after.At, Streamed: true,
		})
		if err != nil {
			return err
		}
	}
	moved, sending := !maps.Equal(after.Next, t.State.Next), t.State.Sending
	if t.State = after; t.behind(sending) {
		t.State.Sending = sending
	}
	if moved {
		if err := t.save(ctx, t.Puller); err != nil {
			return err
		}
	}
	if o.Position = t.describe(); load != 0 {
		t.took(o, load)
	}
	return t.commit()
}

// gather returns the batches' messages as lines, and the state once the hub has them.
func (t *topic) gather(ctx context.Context, o *Outcome, batches []kafka.Batch) (lines []byte, after consumed) {
	after = consumed{Next: maps.Clone(t.State.Next), Clock: maps.Clone(t.State.Clock), At: time.Now()}
	if t.State.Sending != nil {
		after.At = t.State.At
	}
	f := t.Config.Feeds[t.spec().Feeds[0]]
	var keyFields []string
	if f.Entity != "" {
		keyFields = f.Key.Field
	}
	slices.SortFunc(batches, func(a, b kafka.Batch) int { return a.Partition - b.Partition })
	t.ends = map[int]int64{}
	for _, b := range batches {
		start := t.State.Next[b.Partition] + b.Lost
		if t.ends[b.Partition] = b.End; b.Lost > 0 {
			// Nothing mends this, so nothing resolves it.
			t.Door.Raise(ctx, store.PullTrouble{File: fmt.Sprintf("partition %d offset %d", b.Partition, start), Feed: f.Name, Step: stepFetch,
				Message: fmt.Sprintf("the broker dropped the %d offsets before it unread; have the source send those changes again", b.Lost)})
			o.Lost += b.Lost
		}
		if t.State.Sending != nil {
			b.Next = max(start, min(b.Next, t.State.Sending[b.Partition]))
		}
		for _, m := range b.Messages {
			if m.Offset < b.Next {
				// A producer's clock can neither put a message before an earlier one nor in the future.
				after.Clock[b.Partition] = max(after.Clock[b.Partition], min(m.Time.Unix(), after.At.Unix()), 1)
				m.Time = time.Unix(after.Clock[b.Partition], 0)
				lines = m.Append(lines, keyFields)
			}
		}
		if b.Next > 0 {
			after.Next[b.Partition] = b.Next
		}
	}
	return lines, after
}

func (t *topic) commit() error {
	if len(t.State.Next) == 0 || maps.Equal(t.committed, t.State.Next) {
		return nil
	}
	done, err := t.consumer.Commit(t.State.Next)
	if done {
		t.committed = t.State.Next
	}
	return err
}

func (t *topic) describe() string {
	var offsets []string
	var lag int64
	for _, partition := range slices.Sorted(maps.Keys(t.ends)) {
		offsets, lag = append(offsets, fmt.Sprintf("%d:%d", partition, t.State.Next[partition])), lag+max(t.ends[partition]-t.State.Next[partition], 0)
	}
	return fmt.Sprintf("offsets %s, lag %d", strings.Join(offsets, " "), lag)
}
