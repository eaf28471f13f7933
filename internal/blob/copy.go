package blob

import (
	"cmp"
	"hash"
	"io"
	"os"
	"sync"
)

type copyBuffer = [256 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// copyHashing copies in to out, and to sum. Past the first megabyte, writing has a goroutine of its own.
func copyHashing(out io.Writer, sum hash.Hash, in io.Reader) (int64, error) {
	const alone, ahead = 1 << 20, 8
	first, _ := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(first)
	size, err := io.CopyBuffer(io.MultiWriter(out, sum), io.LimitReader(in, alone), first[:])
	if err != nil || size < alone {
		return size, err
	}
	free, filled := make(chan []byte, ahead), make(chan []byte, ahead)
	for range ahead {
		free <- make([]byte, len(first))
	}
	var writing sync.WaitGroup
	var failure error
	writing.Go(func() {
		defer close(free)
		for data := range filled {
			if _, failure = out.Write(data); failure != nil {
				return
			}
			free <- data[:cap(data)]
		}
	})
	for data := range free {
		var n int
		n, err = in.Read(data)
		sum.Write(data[:n])
		size += int64(n)
		if filled <- data[:n]; err != nil {
			break
		}
	}
	close(filled)
	if writing.Wait(); err == io.EOF { //nolint:errorlint // An error that wraps io.EOF is a failure.
		err = nil
	}
	return size, cmp.Or(failure, err)
}

// A trickle is a new file that goes to the disk while it is being written, so that little is left to wait for at its end.
type trickle struct {
	file     *os.File
	unsynced int
	// syncing gives the outcome of the sync that is under way, if any.
	syncing chan error
}

func (t *trickle) Write(data []byte) (int, error) {
	const syncBytes = 32 << 20
	if t.unsynced += len(data); t.unsynced > syncBytes && (t.syncing == nil || len(t.syncing) > 0) {
		if err := t.wait(); err != nil {
			return 0, err
		}
		syncing := make(chan error, 1)
		t.unsynced, t.syncing = 0, syncing
		go func() { syncing <- t.file.Sync() }()
	}
	return t.file.Write(data)
}

func (t *trickle) wait() (err error) {
	if t.syncing != nil {
		err, t.syncing = <-t.syncing, nil
	}
	return err
}

// sync makes the whole file durable. The system reports a failed write only once, so every sync's error counts.
func (t *trickle) sync() error { return cmp.Or(t.file.Sync(), t.wait()) }
