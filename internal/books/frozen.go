package books

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// frozen is the content of a Parquet file of valued lines. It is shared, and never changed.
type frozen struct {
	lines       []*writeoff.Line
	adjustments []writeoff.Adjustment
}

func (f frozen) size() int { return len(f.lines) + 2*len(f.adjustments) }

func (r *Reading) frozen(file store.ClosedFile) (frozen, error) {
	if known, ok := r.cache.get(file.Path).(frozen); ok {
		return known, nil
	}
	if r.Prompt && file.Path != "" {
		// Reading it says better why it cannot be read.
		if stored, err := r.blobs.Stat(file.Path); err == nil && stored.Size > quickBytes {
			return frozen{}, ErrSlow
		}
	}
	content, err := readFrozen(r.blobs, file)
	if err == nil {
		r.cache.put(file.Path, content, content.size())
	}
	return content, err
}

// put stores the content under a name that ends in its hash, so that writing it twice changes nothing.
func (f frozen) put(blobs blob.Folder, stem string) (file store.ClosedFile, err error) {
	if f.size() == 0 {
		return file, nil
	}
	err = blobs.Put(func(w io.Writer) (string, error) {
		hash := sha256.New()
		err := f.encode(io.MultiWriter(w, hash))
		file.Hash = fmt.Sprintf("%x", hash.Sum(nil))
		file.Path = stem + "-" + file.Hash[:12] + ".parquet"
		return file.Path, err
	})
	return file, err
}

// readFrozen refuses a file that is not as it was written.
func readFrozen(blobs blob.Folder, file store.ClosedFile) (frozen, error) {
	if file.Path == "" {
		return frozen{}, nil
	}
	var content []byte
	stored, err := blobs.Get(file.Path)
	if err == nil {
		defer stored.Close()
		content, err = io.ReadAll(stored)
	}
	if errors.Is(err, blob.ErrBucket) {
		return frozen{}, err
	} else if err != nil {
		return frozen{}, refuse("%s, which holds a closed month, cannot be read: %w; restore it from a backup", file.Path, errors.Unwrap(err))
	}
	if fmt.Sprintf("%x", sha256.Sum256(content)) != file.Hash {
		return frozen{}, refuse("%s, which holds a closed month, does not fit its hash; restore it from a backup", file.Path)
	}
	return decodeFrozen(content)
}

// rowsAtOnce is how many rows pass to or from Parquet in one call.
const rowsAtOnce = 1024

func (f frozen) encode(out io.Writer) (err error) {
	w := parquet.NewGenericWriter[row](out, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(1<<17))
	rows := make([]row, 0, rowsAtOnce)
	flush := func() {
		_, failure := w.Write(rows)
		rows, err = rows[:0], errors.Join(err, failure)
	}
	add := func(r row) {
		if rows = append(rows, r); len(rows) == rowsAtOnce {
			flush()
		}
	}
	for _, line := range f.lines {
		add(rowOf(line))
	}
	for i, a := range f.adjustments {
		for n, line := range []*writeoff.Line{a.Was, a.Now} {
			if line != nil {
				r := rowOf(line)
				r.Adjustment, r.AdjustedOn, r.TakenBack, r.Moved = int64(i+1), a.Day.String(), n == 0, a.Moved
				add(r)
			}
		}
	}
	flush()
	return errors.Join(err, w.Close())
}

func decodeFrozen(content []byte) (f frozen, err error) {
	if len(content) == 0 {
		return f, nil
	}
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return f, err
	}
	reader, d := parquet.NewGenericReader[row](file), newDecoder()
	defer reader.Close()
	for rows := make([]row, rowsAtOnce); err == nil; {
		var n int
		n, err = reader.Read(rows)
		for i := range rows[:n] {
			r := &rows[i]
			line := d.line(r)
			if r.Adjustment == 0 {
				f.lines = append(f.lines, line)
				continue
			}
			if int64(len(f.adjustments)) < r.Adjustment {
				f.adjustments = append(f.adjustments, writeoff.Adjustment{Day: d.date(r.AdjustedOn), Moved: r.Moved})
			}
			if a := &f.adjustments[len(f.adjustments)-1]; r.TakenBack {
				a.Was = line
			} else {
				a.Now = line
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = d.err
	}
	return f, err
}
