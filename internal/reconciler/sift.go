package reconciler

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/internal/store"
)

// A sieve finds a day's odd keys. It deals the digests into shares by their keys' hashes, and groups one share at a time,
// so its time grows in step with the day, and its memory is that of a share.
//
// It may find too many, as when two keys have one hash or a reference lacks its leading zeros on one side, since each is
// then judged by its values.
type sieve struct {
	*run
	// overdue makes a live line that is alone odd. Until then it is only counted.
	overdue bool
	// tolerances are those of the numbers that follow a digest's h and d.
	tolerances []int64
	// shares are nameless scratch files of digests, each a row of words.
	shares []*os.File
}

const wordBytes = 8

func (s *sieve) rowBytes() int { return wordBytes * (2 + len(s.tolerances)) }

// An oddKey is a row of a sift's file.
type oddKey struct {
	Hash uint64 `parquet:"h"`
}

// findOdd writes the odd keys among a day's digests, and returns a fingerprint of them, or nothing if there are none.
func (r *run) findOdd(d *day, digests [2]*store.ReconciliationStep, path string) (output string, err error) {
	s := &sieve{run: r, overdue: d.overdue}
	for _, f := range r.Rules.Fields {
		if f.Tolerance > 0 {
			s.tolerances = append(s.tolerances, f.Tolerance)
		}
	}
	for range d.size()/r.LinesPerShare + 1 {
		share, err := os.OpenFile(r.blobs.Scratch(rand.Text()), os.O_CREATE|os.O_EXCL|os.O_RDWR|os.O_APPEND, 0o600)
		if err != nil {
			return "", err
		}
		defer share.Close()
		if err := os.Remove(share.Name()); err != nil {
			return "", err
		}
		s.shares = append(s.shares, share)
	}
	var dealing errgroup.Group
	for _, digest := range digests {
		dealing.Go(func() error { return s.deal(digest.Path) })
	}
	if err := dealing.Wait(); err != nil {
		return "", err
	}
	var count, sum uint64
	err = r.blobs.Put(func(out io.Writer) (string, error) {
		w := parquet.NewGenericWriter[oddKey](out, parquet.MaxRowsPerRowGroup(1<<17))
		err := s.groupAll(func(odd []oddKey) error {
			for _, key := range odd {
				count, sum = count+1, sum+key.Hash
			}
			_, err := w.Write(odd)
			return err
		})
		return path, errors.Join(err, w.Close())
	})
	if count == 0 {
		return "", err
	}
	return fingerprint(count, sum), err
}

// deal adds a file of digests to the shares.
func (s *sieve) deal(path string) error {
	blob, err := s.blobs.Get(path)
	if err != nil {
		return err
	}
	defer blob.Close()
	file, err := parquet.OpenFile(blob, blob.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	const writeBytes = 32 << 10
	columns, open := make([][]int64, 2+len(s.tolerances)), make([][]byte, len(s.shares))
	for _, group := range file.RowGroups() {
		for i, chunk := range group.ColumnChunks() {
			if columns[i], err = appendColumn(columns[i][:0], chunk); cmp.Or(err, s.ctx.Err()) != nil {
				return cmp.Or(err, s.ctx.Err())
			}
		}
		for row, h := range columns[0] {
			share, _ := bits.Mul64(uint64(h), uint64(len(open)))
			rows := open[share]
			for _, column := range columns {
				rows = binary.LittleEndian.AppendUint64(rows, uint64(column[row]))
			}
			if open[share] = rows; len(rows) >= writeBytes {
				if _, err := s.shares[share].Write(rows); err != nil {
					return err
				}
				open[share] = rows[:0]
			}
		}
	}
	for share, rows := range open {
		if _, err := s.shares[share].Write(rows); err != nil {
			return err
		}
	}
	return nil
}

// appendColumn reads 64-bit numbers, none of which is null.
func appendColumn(numbers []int64, chunk parquet.ColumnChunk) ([]int64, error) {
	pages := chunk.Pages()
	defer pages.Close()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return numbers, nil
		} else if err != nil {
			return nil, err
		}
		if data := page.Data(); page.Dictionary() == nil {
			numbers = append(numbers, data.Int64()...)
		} else {
			entries := page.Dictionary().Page().Data()
			distinct := entries.Int64()
			for _, index := range data.Int32() {
				numbers = append(numbers, distinct[index])
			}
		}
		parquet.Release(page)
	}
}

// groupAll passes each share's odd keys to take, one share at a time.
func (s *sieve) groupAll(take func([]oddKey) error) error {
	var grouping errgroup.Group
	var taking sync.Mutex
	workers := min(runtime.GOMAXPROCS(0), 8)
	for worker := range workers {
		grouping.Go(func() error {
			g := grouper{places: map[int64]int32{}}
			for i := worker; i < len(s.shares); i += workers {
				odd, err := g.group(s, s.shares[i])
				if err == nil {
					taking.Lock()
					err = cmp.Or(take(odd), s.ctx.Err())
					taking.Unlock()
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return grouping.Wait()
}

// A grouper holds one share, in buffers that it reuses.
type grouper struct {
	rows []byte
	// places finds a key by its hash.
	places map[int64]int32
	keys   []groupedKey
	odd    []oddKey
}

type groupedKey struct {
	// first is its first row. Paired says that it has just one more, which is alike.
	first        int32
	lone, paired bool
}

func word(row []byte, n int) int64 { return int64(binary.LittleEndian.Uint64(row[n*wordBytes:])) }

func (g *grouper) group(s *sieve, share *os.File) ([]oddKey, error) {
	info, err := share.Stat()
	if err != nil {
		return nil, err
	}
	g.rows = slices.Grow(g.rows[:0], int(info.Size()))[:info.Size()]
	if _, err := share.ReadAt(g.rows, 0); err != nil {
		return nil, err
	}
	clear(g.places)
	g.keys, g.odd = g.keys[:0], g.odd[:0]
	width := s.rowBytes()
	row := func(n int32) []byte { return g.rows[int(n)*width:] }
	for n := range int32(len(g.rows) / width) {
		if place, known := g.places[word(row(n), 0)]; known {
			k := &g.keys[place]
			k.lone, k.paired = false, k.lone && s.alike(row(k.first), row(n))
		} else {
			g.places[word(row(n), 0)], g.keys = int32(len(g.keys)), append(g.keys, groupedKey{first: n, lone: true})
		}
	}
	for _, k := range g.keys {
		if pending := k.lone && !s.overdue && isLive(word(row(k.first), 1)); !k.paired && !pending {
			g.odd = append(g.odd, oddKey{uint64(word(row(k.first), 0))})
		}
	}
	return g.odd, nil
}

// alike reports whether two rows are of one like payment line from each side.
func (s *sieve) alike(a, b []byte) bool {
	for i, tolerance := range s.tolerances {
		x, y := word(a, 2+i), word(b, 2+i)
		if uint64(max(x, y))-uint64(min(x, y)) > uint64(tolerance) {
			return false
		}
	}
	lesser, greater := min(word(a, 1), word(b, 1)), max(word(a, 1), word(b, 1))
	return isLive(lesser) && greater == lesser+1
}
