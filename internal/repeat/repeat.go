// Package repeat finds the lines of a file that repeat an earlier line's ID. It is exact, and takes little memory
// however many lines there are.
//
// IDs are noted in blocks. One whose IDs ascend, over a range that no other block enters, can hold no repeat and is
// never read again. The IDs of the others are dealt by their hash into buckets, which are searched one at a time.
package repeat

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"
	"sync"
)

const (
	// Searching a bucket takes about 20 bytes for each of its IDs.
	buckets     = 512
	bucketBytes = 16 << 10
	blockBytes  = 1 << 20
)

// A Line is where and for when an ID stands.
type Line struct {
	// Number grows through the file.
	Number int64
	// Day counts days from any fixed one.
	Day int32
}

// A Finder gathers the IDs of one file from any number of logs, in any order.
type Finder struct {
	spool spool
	seed  maphash.Seed
	mutex sync.Mutex
	logs  []*Log
}

// NewFinder returns a finder that keeps what does not fit in memory in a nameless file in a folder, or in the system's
// temporary folder if that is blank.
func NewFinder(folder string) *Finder {
	return &Finder{spool: spool{folder: folder}, seed: maphash.MakeSeed()}
}

// Close frees the finder's file.
func (f *Finder) Close() { f.spool.close() }

// A Log takes the IDs that one goroutine reads.
type Log struct {
	*Finder
	// open holds the entries of the open block, of which last is the last one's ID.
	open, last []byte
	unordered  bool
	blocks     []block
	// buckets is nil until an entry is dealt.
	buckets []bucket
}

type block struct {
	least, greatest []byte
	// extent is empty once the entries have been dealt.
	extent
}

type bucket struct {
	open    []byte
	spooled []extent
}

// Log starts a further log.
func (f *Finder) Log() *Log {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.logs = append(f.logs, &Log{Finder: f})
	return f.logs[len(f.logs)-1]
}

// compare puts numbers without leading zeros in their order.
func compare(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}

// An entry is an ID's length in one byte, the ID, and its Line.
type entry []byte

const lineBytes = 12

func (e entry) id() []byte { return e[1 : len(e)-lineBytes] }

func (e entry) line() Line {
	line := e[len(e)-lineBytes:]
	return Line{int64(binary.LittleEndian.Uint64(line)), int32(binary.LittleEndian.Uint32(line[8:]))}
}

func entries(data []byte) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for len(data) > 0 {
			size := 1 + int(data[0]) + lineBytes
			if !yield(data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}

// Add notes an ID of 1 to 255 bytes.
func (l *Log) Add(id string, at Line) error {
	start := len(l.open) + 1
	open := append(append(l.open, byte(len(id))), id...)
	l.unordered = l.unordered || compare(l.last, open[start:]) >= 0
	l.last = open[start:]
	l.open = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(open, uint64(at.Number)), uint32(at.Day))
	if len(l.open) < blockBytes {
		return nil
	}
	return l.Break()
}

// Break ends a block. A log that is about to pass over lines breaks first, so that a sorted file's blocks do not overlap.
func (l *Log) Break() (err error) {
	if len(l.open) == 0 {
		return nil
	}
	b := block{least: l.open[1 : 1+int(l.open[0])], greatest: l.last}
	if l.unordered {
		for e := range entries(l.open) {
			if id := e.id(); compare(id, b.least) < 0 {
				b.least = id
			} else if compare(id, b.greatest) > 0 {
				b.greatest = id
			}
		}
		err = l.deal(l.open)
	} else {
		b.extent, err = l.spool.write(l.open)
	}
	b.least, b.greatest = slices.Clone(b.least), slices.Clone(b.greatest)
	l.blocks, l.open, l.last, l.unordered = append(l.blocks, b), l.open[:0], nil, false
	return err
}

func (l *Log) deal(data []byte) error {
	if l.buckets == nil {
		l.buckets = make([]bucket, buckets)
	}
	for e := range entries(data) {
		b := &l.buckets[maphash.Bytes(l.seed, e.id())%buckets]
		if len(b.open)+len(e) > bucketBytes {
			spooled, err := l.spool.write(b.open)
			if err != nil {
				return err
			}
			b.open, b.spooled = b.open[:0], append(b.spooled, spooled)
		}
		b.open = append(b.open, e...)
	}
	return nil
}
