package planning

// A day's plans are one blob, so they show whole or not at all and need no row in a database: each route's plan, then the
// index of them, and last a trailer. Plans and index are each a gob in a Zstandard frame, which has a checksum.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/blob"
)

// A Heading is what a day's plans have in common.
type Heading struct {
	Day    model.Date
	MadeAt time.Time
	// History is the days of sales that were learnt from, as they stood at Revision.
	History  model.Period
	Revision model.Revision
	// Horizon is the days whose sales a visit can save.
	Horizon int
}

// Plans are those of all routes for one day.
type Plans struct {
	Heading
	// Machines, Products and Routes name the entities of the IDs.
	Machines, Products, Routes string
	Inputs                     []Input
	// Unmatched counts the lines whose machine, product or case size is unknown.
	Unmatched int64
	// Entries are in the order of their IDs.
	Entries []Entry
}

// An Entry says where a route's plan lies.
type Entry struct {
	refill.Summary
	Machines     []model.GoldenID
	Offset, Size int64
}

const (
	folder = "plans"
	// A trailer is the size of the index, and format.
	format      = "nayose plans 1"
	trailerSize = 8 + int64(len(format))
)

// An issue is one making of a day's plans.
type issue struct {
	day  model.Date
	made int64
}

const keyPattern = folder + "/%d-%d.plans"

func (i issue) key() string { return fmt.Sprintf(keyPattern, int32(i.day), i.made) }

func (p *Plans) issue() issue { return issue{p.Day, p.MadeAt.UnixMicro()} }

var (
	packer   = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) })
	unpacker = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil) })
)

func pack[T any](value *T) ([]byte, error) {
	var plain bytes.Buffer
	z, err := packer()
	if err = cmp.Or(err, gob.NewEncoder(&plain).Encode(value)); err != nil {
		return nil, err
	}
	return z.EncodeAll(plain.Bytes(), nil), nil
}

func unpack[T any](file *blob.Raw, offset, size int64) (*T, error) {
	if offset < 0 || size < 0 || size > file.Size()-offset {
		return nil, io.ErrUnexpectedEOF
	}
	packed, value := make([]byte, size), new(T)
	z, err := unpacker()
	if err == nil {
		_, err = file.ReadAt(packed, offset)
	}
	if err == nil {
		packed, err = z.DecodeAll(packed, nil)
	}
	if err != nil {
		return nil, err
	}
	return value, gob.NewDecoder(bytes.NewReader(packed)).Decode(value)
}

// keep stores the routes that plan adds, from any goroutine, and then the index.
func (p *Planner) keep(plans *Plans, plan func(add func(*refill.Route) error) error) error {
	return p.Blobs.Put(func(out io.Writer) (string, error) {
		var writing sync.Mutex
		var offset int64
		err := plan(func(r *refill.Route) error {
			packed, err := pack(r)
			if err != nil || r.Forecast+r.Silent == 0 {
				return err
			}
			entry := Entry{Summary: r.Summary, Size: int64(len(packed))}
			for i := range r.Machines {
				entry.Machines = append(entry.Machines, r.Machines[i].ID)
			}
			writing.Lock()
			defer writing.Unlock()
			entry.Offset, offset = offset, offset+entry.Size
			plans.Entries = append(plans.Entries, entry)
			_, err = out.Write(packed)
			return err
		})
		if err != nil {
			return "", err
		}
		plans.MadeAt = time.Now()
		slices.SortFunc(plans.Entries, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
		index, err := pack(plans)
		if err == nil {
			_, err = out.Write(append(binary.BigEndian.AppendUint64(index, uint64(len(index))), format...))
		}
		return plans.issue().key(), err
	})
}

// issues returns those that are kept, from the last made.
func (p *Planner) issues(ctx context.Context) (issues []issue, err error) {
	err = p.Blobs.List(ctx, folder, func(e blob.Entry) error {
		var i issue
		if _, err := fmt.Sscanf(e.Key, keyPattern, &i.day, &i.made); err == nil && i.key() == e.Key {
			issues = append(issues, i)
		}
		return nil
	})
	slices.SortFunc(issues, func(a, b issue) int { return cmp.Compare(b.made, a.made) })
	return issues, err
}

// Days returns the days that have plans, from the latest.
func (p *Planner) Days(ctx context.Context) (days []model.Date, err error) {
	issues, err := p.issues(ctx)
	for _, i := range issues {
		days = append(days, i.day)
	}
	slices.SortFunc(days, func(a, b model.Date) int { return cmp.Compare(b, a) })
	return slices.Compact(days), err
}

// Open returns the plans last made for a day, or nil.
func (p *Planner) Open(ctx context.Context, day model.Date) (*Plans, error) {
	issues, err := p.issues(ctx)
	at := slices.IndexFunc(issues, func(i issue) bool { return i.day == day })
	if at < 0 || err != nil {
		return nil, err
	}
	return read(p.Blobs, issues[at], func(file *blob.Raw) (*Plans, error) {
		trailer, end := make([]byte, trailerSize), file.Size()-trailerSize
		if _, err := file.ReadAt(trailer, end); err != nil || string(trailer[8:]) != format {
			return nil, cmp.Or(err, errors.New("it is cut short, or of a later version"))
		}
		size := int64(binary.BigEndian.Uint64(trailer))
		return unpack[Plans](file, end-size, size)
	})
}

// Route returns one entry's plan.
func (p *Planner) Route(plans *Plans, e *Entry) (*refill.Route, error) {
	return read(p.Blobs, plans.issue(), func(file *blob.Raw) (*refill.Route, error) { return unpack[refill.Route](file, e.Offset, e.Size) })
}

func read[T any](blobs blob.Folder, i issue, decode func(*blob.Raw) (*T, error)) (*T, error) {
	file, err := blobs.Peek(i.key())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	value, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; make that day's plans again", blobs.Path(i.key()), err)
	}
	return value, nil
}

// sweep removes the plans that were made too many days ago, or made again long enough ago for their readers to be done.
// It follows the making of new ones, so the last made are never removed.
func (p *Planner) sweep(ctx context.Context, keepDays int) error {
	const reading = time.Hour
	issues, err := p.issues(ctx)
	backingUp, failure := p.Store.BackingUp(ctx)
	if err = cmp.Or(err, failure); err != nil || backingUp {
		return err
	}
	replaced := map[model.Date]bool{}
	for _, i := range issues {
		age := time.Since(time.UnixMicro(i.made))
		if replaced[i.day] || age > time.Duration(keepDays)*24*time.Hour {
			p.Blobs.Remove(i.key())
		}
		replaced[i.day] = replaced[i.day] || age > reading
	}
	return nil
}
