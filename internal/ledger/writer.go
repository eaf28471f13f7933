// Package ledger keeps movements as immutable Parquet parts and queries them with DuckDB. It reads only the parts that
// it is given, so a part counts from the moment that its row in the manifest commits.
package ledger

import (
	"crypto/rand"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// bufferedRows bounds the rows that wait in memory, and so the size of a part.
const bufferedRows = 1 << 19

// A Writer sorts one load's movements into parts, by day and class. Parts are encoded while more rows are read.
type Writer struct {
	blobs  blob.Folder
	feed   *feed.Feed
	load   model.LoadID
	layout *layout

	batches  map[partition]*batch
	last     *batch
	buffered int
	spare    sync.Pool

	writing errgroup.Group
	failed  atomic.Bool
	parts   []store.Part
}

type partition struct {
	day      model.Date
	writeOff bool
}

// NewWriter starts the parts of a load.
func NewWriter(blobs blob.Folder, f *feed.Feed, load model.LoadID) *Writer {
	w := &Writer{blobs: blobs, feed: f, load: load, layout: newLayout(f), batches: map[partition]*batch{}}
	w.writing.SetLimit(max(2, min(runtime.GOMAXPROCS(0), 4)))
	return w
}

// Append copies a movement.
func (w *Writer) Append(m *model.Movement) error {
	if key := (partition{m.Date, m.Kind.Effect != ""}); w.last == nil || w.last.partition != key {
		if w.last = w.batches[key]; w.last == nil {
			w.last = w.newBatch(key)
		}
	}
	w.last.append(w.layout, m)
	if w.buffered++; w.buffered < bufferedRows {
		return nil
	}
	largest := w.last
	for _, b := range w.batches {
		if b.rows > largest.rows {
			largest = b
		}
	}
	if w.flush(largest); w.failed.Load() {
		return w.writing.Wait()
	}
	return nil
}

func (w *Writer) newBatch(key partition) *batch {
	b, _ := w.spare.Get().(*batch)
	if b == nil {
		b = &batch{columns: make([]column, len(w.layout.fields))}
	}
	b.reset(key)
	w.batches[key] = b
	return b
}

func (w *Writer) flush(b *batch) {
	delete(w.batches, b.partition)
	w.last, w.buffered = nil, w.buffered-b.rows
	class := "other"
	if b.writeOff {
		class = "writeoff"
	}
	// The name is new each time, so that reading a file again never changes a part under a reader.
	path := fmt.Sprintf("ledger/feed=%s/day=%s/class=%s/%d-%s.parquet", w.feed.Name, b.day, class, w.load, rand.Text()[:12])
	w.parts = append(w.parts, store.Part{Path: path, LoadID: w.load, Feed: w.feed.Name, Day: b.day, WriteOff: b.writeOff, Total: int64(b.rows)})
	w.writing.Go(func() error {
		defer w.spare.Put(b)
		err := w.blobs.Put(func(out io.Writer) (string, error) { return path, b.encode(w.layout, out) })
		if err != nil {
			w.failed.Store(true)
		}
		return err
	})
}

// Finish returns the parts once all are durable.
func (w *Writer) Finish() ([]store.Part, error) {
	for _, b := range w.batches {
		w.flush(b)
	}
	return w.parts, w.writing.Wait()
}

// Abandon removes the parts, which no manifest may name.
func (w *Writer) Abandon() {
	_ = w.writing.Wait() // The caller has the error for which it gives up.
	for _, part := range w.parts {
		w.blobs.Remove(part.Path)
	}
}
