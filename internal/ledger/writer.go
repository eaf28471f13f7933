// Package ledger keeps movements as immutable Parquet parts and queries them with DuckDB. It reads only the parts that
// it is given, so a part counts from the moment that its row in the manifest commits.
package ledger

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	// bufferedBytes bounds the rows that wait in memory, as they are before encoding, over all of a writer's lanes.
	bufferedBytes = 192 << 20
	// batchBytes is roughly what a batch takes apart from its rows, which bounds the days that are open at once.
	batchBytes = 4 << 10
	// maxWriting is how many parts may be on their way to the disk.
	maxWriting = 3
)

// A Writer sorts one load's movements into parts, by day and class. Parts are stored while more rows are read.
type Writer struct {
	blobs   blob.Folder
	feed    *feed.Feed
	load    model.LoadID
	layout  *layout
	writing *errgroup.Group
	// spare holds batches whose parts have been stored.
	spare chan *batch

	mutex sync.Mutex
	lanes []*lane
	parts []store.Part
	err   error
}

// A lane holds the open parts of one goroutine.
type lane struct {
	*Writer
	batches  map[partition]*batch
	last     *batch
	buffered int
	most     int
	scratch  scratch
}

type partition struct {
	day      model.Date
	writeOff bool
}

// NewWriter starts the parts of a load.
func NewWriter(blobs blob.Folder, f *feed.Feed, load model.LoadID) *Writer {
	w := &Writer{blobs: blobs, feed: f, load: load, layout: newLayout(f), spare: make(chan *batch, maxWriting)}
	w.start()
	return w
}

func (w *Writer) start() {
	w.writing, w.lanes, w.parts, w.err = new(errgroup.Group), nil, nil, nil
	w.writing.SetLimit(maxWriting)
}

// Lane returns a function that copies in one goroutine's movements, which get parts of their own.
func (w *Writer) Lane() func(*model.Movement) error {
	l := &lane{Writer: w, batches: map[partition]*batch{}, most: bufferedBytes / max(feed.Workers(), 2)}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.lanes = append(w.lanes, l)
	return l.append
}

func (l *lane) append(m *model.Movement) error {
	if key := (partition{m.Date, m.Kind.Effect != ""}); l.last == nil || l.last.partition != key {
		if l.last = l.batches[key]; l.last == nil {
			l.last = l.newBatch(key)
		}
	}
	b := l.last
	l.buffered += b.append(m)
	if b.size-b.encoded >= pageBytes {
		if err := b.endPages(&l.scratch); err != nil {
			return err
		}
	}
	if l.buffered < l.most {
		return nil
	}
	for _, other := range l.batches {
		if other.size > b.size {
			b = other
		}
	}
	return l.flush(b)
}

func (l *lane) newBatch(key partition) (b *batch) {
	select {
	case b = <-l.spare:
	default:
		b = l.layout.newBatch()
	}
	b.reset(key)
	l.batches[key], l.buffered = b, l.buffered+batchBytes
	return b
}

// flush starts to store a batch, and returns the error of any part that has failed.
func (l *lane) flush(b *batch) error {
	delete(l.batches, b.partition)
	l.last, l.buffered = nil, l.buffered-b.size-batchBytes
	if err := b.endPages(&l.scratch); err != nil {
		return err
	}
	l.writing.Go(func() error { return l.store(b) })
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.err
}

func (w *Writer) store(b *batch) error {
	class := "other"
	if b.writeOff {
		class = "writeoff"
	}
	// The name is new each time, so that reading a file again never changes a part under a reader.
	path := fmt.Sprintf("ledger/feed=%s/day=%s/class=%s/%d-%s.parquet", w.feed.Name, b.day, class, w.load, rand.Text()[:12])
	part := store.Part{
		Path: path, LoadID: w.load, Feed: w.feed.Name, Day: b.day, WriteOff: b.writeOff, Total: int64(b.rows),
		Least: store.Bound(b.least), Greatest: store.Bound(b.greatest),
	}
	err := w.blobs.Put(func(out io.Writer) (string, error) { return path, b.write(out) })
	select {
	case w.spare <- b:
	default:
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.parts, w.err = append(w.parts, part), cmp.Or(w.err, err)
	return err
}

// Finish returns the parts once all are durable. No lane may still be in use.
func (w *Writer) Finish() ([]store.Part, error) {
	for _, l := range w.lanes {
		for _, b := range l.batches {
			if err := l.flush(b); err != nil {
				return nil, err
			}
		}
	}
	err := w.writing.Wait()
	// A delivery may wait long for its commit, and should not hold buffers meanwhile.
	w.lanes, w.spare = nil, nil
	slices.SortFunc(w.parts, func(a, b store.Part) int { return cmp.Compare(a.Path, b.Path) })
	return w.parts, err
}

// Abandon removes the parts, which no manifest may name, and leaves the writer as new.
func (w *Writer) Abandon() {
	_ = w.writing.Wait() // The caller has the error for which it gives up.
	for _, part := range w.parts {
		w.blobs.Remove(part.Path)
	}
	w.start()
}
