package applier

import (
	"context"
	"errors"
	"io"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Early is a file of movements that is decoded from the very bytes that are being kept, while the disk takes them.
// It only saves time: whatever goes wrong, the file is read as any other once it has its receipt.
type Early struct {
	delivery      *Delivery
	configuration string
	chunks, spare chan []byte
	cancel        context.CancelFunc
	// err is set when done is closed.
	done chan struct{}
	err  error
}

// earlyChunks is how many writes the keeping may be ahead of the decoding.
const earlyChunks = 32

// ReadEarly starts to decode what is written to the result, under a configuration's fingerprint. It must be closed.
func (d *Delivery) ReadEarly(ctx context.Context, blobs blob.Folder, configuration string) *Early {
	e := &Early{delivery: d, configuration: configuration, chunks: make(chan []byte, earlyChunks), spare: make(chan []byte, earlyChunks+2), done: make(chan struct{})}
	ctx, e.cancel = context.WithCancel(ctx)
	d.flow = &flow{Early: e}
	go func() {
		defer close(e.done)
		e.err = d.Read(ctx, blobs, false)
	}()
	return e
}

// Write never fails.
func (e *Early) Write(p []byte) (int, error) {
	var chunk []byte
	select {
	case chunk = <-e.spare:
	default:
	}
	select {
	case e.chunks <- append(chunk[:0], p...):
	case <-e.done:
	}
	return len(p), nil
}

// Close leaves what was decoded as the checkpoint of the receipt that the bytes got, which is nil if they got none.
func (e *Early) Close(r *store.Receipt) {
	defer e.cancel()
	wanted := r != nil && r.Status == store.Pending
	if !wanted {
		e.cancel()
	}
	close(e.chunks)
	<-e.done
	d := e.delivery
	if wanted && e.err == nil {
		d.Load.ID, d.Load.Hash = r.ID, r.Hash
		for i := range d.parts {
			d.parts[i].LoadID = r.ID
		}
		if d.Checkpoint(e.configuration) == nil {
			return
		}
	}
	d.Abandon()
}

// A flow gives the bytes in order, and again only their start, by which a file's packing is told.
type flow struct {
	*Early
	start, chunk, rest []byte
	offset             int64
}

const flowStart = 512

var errFlowing = errors.New("the file must be read out of order")

func (f *flow) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < int64(len(f.start)) {
		n = copy(p, f.start[offset:])
	}
	if n < len(p) && offset+int64(n) != f.offset {
		return n, errFlowing
	}
	for n < len(p) {
		if len(f.rest) == 0 {
			if f.chunk != nil {
				f.spare <- f.chunk
			}
			var open bool
			if f.chunk, open = <-f.chunks; !open {
				return n, io.EOF
			}
			f.rest = f.chunk
		}
		copied := copy(p[n:], f.rest)
		f.start = append(f.start, f.rest[:min(copied, flowStart-len(f.start))]...)
		n, f.rest, f.offset = n+copied, f.rest[copied:], f.offset+int64(copied)
	}
	return n, nil
}
