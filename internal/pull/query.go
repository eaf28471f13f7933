package pull

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors/sqlrows"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// queried is what a query's pull remembers.
type queried struct {
	Mark sqlrows.Mark
	// Time is that of the last delivery, in Unix seconds.
	Time int64
	// Digest is that of all the rows last read, and Known has the hashes of those that will be read again. The hub has
	// been sent each as it then was, and nothing since.
	Digest *digest
	Known  []uint64
}

// A digest is the same for the same rows in any order.
type digest struct{ Rows, Sum uint64 }

// maxKnown bounds the rows that are remembered. Those past it are sent again when something is new, and change nothing.
const maxKnown = 1_000_000

var errNothingNew = errors.New("nothing is new")

// query sends the rows that the hub lacks as one delivery, which is abandoned unless the server finishes it.
func (p *Puller) query(ctx context.Context, o *Outcome) (err error) {
	spec, f := p.spec().SQL, p.Config.Feeds[p.spec().Feeds[0]]
	s := &stream{hash: sha256.New(), incremental: spec.Watermark != ""}
	if f.Tokenises() {
		if p.Blobs.Secret == nil {
			return secret.ErrMissing
		}
		s.hash = p.Blobs.Secret.NewHash()
		defer func() { err = spec.Redact(err) }()
	}
	n, err := recall[queried](ctx, p, f.Name, spec.Driver, spec.Host, spec.Database, spec.Query, spec.Watermark)
	if err != nil {
		return err
	}
	// Two deliveries in one second would be one load if a row had changed and changed back.
	due := time.Unix(n.State.Time+1, 0)
	if err := pause(ctx, min(time.Until(due), time.Second)); err != nil {
		return err
	}
	at, last := time.Now(), n.State
	if at.Before(due) {
		at = due
	}
	if s.rows, err = spec.Read(ctx, last.Mark); err != nil {
		return err
	}
	defer s.rows.Close()
	s.known, s.finish = last.Known, func() error {
		// A delivery that the feed expects is made even so, or it would count as missing.
		if (s.sent == 0 && !f.Snapshot || last.Digest != nil && *last.Digest == s.digest) && !f.OwesSince(time.Unix(last.Time, 0), at) {
			return errNothingNew
		}
		// From here on the hub may have these rows even if this process dies.
		n.State = queried{Mark: last.Mark, Time: at.Unix()}
		if err := n.save(ctx, p); err != nil {
			return err
		}
		return io.EOF
	}
	load, err := p.send(ctx, Delivery{Feed: f.Name, Name: p.Name + ".jsonl", Body: s, Time: at, Modified: at})
	if err != nil && !errors.Is(err, errNothingNew) {
		return err
	}
	slices.Sort(s.again)
	n.State.Mark, n.State.Digest, n.State.Known = s.rows.Mark, &s.digest, s.again
	if err := n.save(ctx, p); err != nil {
		return err
	}
	if o.Position = describeQuery(spec, n.State); load != 0 {
		p.took(o, load)
	}
	return nil
}

func describeQuery(spec *sqlrows.Spec, q queried) string {
	switch {
	case spec.Watermark == "":
		return fmt.Sprintf("rows: %d", q.Digest.Rows)
	case q.Mark.Floor == "":
		return "from the start"
	}
	return spec.Watermark + " >= " + q.Mark.Floor
}

// A stream is the rows of a query as JSON Lines, less those that are known.
type stream struct {
	rows        *sqlrows.Rows
	hash        hash.Hash
	incremental bool
	// known is sorted.
	known, again []uint64
	digest       digest
	sent         int64
	// finish says how the stream ends once the server has sent every row.
	finish    func() error
	line, sum []byte
	end       error
}

func (s *stream) Read(p []byte) (n int, _ error) {
	for n < len(p) && s.end == nil {
		if len(s.line) == 0 {
			s.end = s.next()
		}
		copied := copy(p[n:], s.line)
		n, s.line = n+copied, s.line[copied:]
	}
	return n, s.end
}

func (s *stream) next() error {
	row, again, err := s.rows.Next()
	if err != nil {
		return fmt.Errorf("after %d rows: %w", s.digest.Rows, err)
	} else if row == nil {
		return s.finish()
	}
	s.hash.Reset()
	s.hash.Write(row)
	s.sum = s.hash.Sum(s.sum[:0])
	sum := binary.BigEndian.Uint64(s.sum)
	s.digest = digest{s.digest.Rows + 1, s.digest.Sum + sum}
	if s.incremental && again && len(s.again) < maxKnown {
		s.again = append(s.again, sum)
	}
	if _, known := slices.BinarySearch(s.known, sum); !known {
		s.line = row
		s.sent++
	}
	return nil
}
