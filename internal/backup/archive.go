// Package backup copies a running hub to one file, and that file into an empty hub, whatever database and blob store
// either has.
//
// The file is a tar archive in Zstandard. It has the manifest, each table's rows in batches, the blobs, and last the summary,
// whose checksum covers the name and content of all that came before.
package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	// layout numbers the arrangement of the file itself.
	layout = 1

	manifestName = "manifest.json"
	summaryName  = "summary.json"
	tablesFolder = "tables/"
	blobsFolder  = "blobs/"

	// window bounds the memory that compression takes, and maxJSON that of the manifest and the summary.
	window  = 8 << 20
	maxJSON = 1 << 20
)

// kinds are the folders of the blobs that a hub keeps for good. Checkpoints and scratch only save work.
var kinds = []string{"closed", "ledger", "partners", "plans", "raw", "reconciled", "workbooks"}

// remade are the folders among those that queries fill again when they need to.
var remade = []string{"ledger/derived/", "ledger/kept/"}

// A Manifest says what a backup is of.
type Manifest struct {
	Layout   int
	Format   store.Format
	TakenAt  time.Time
	Revision model.Revision
	Tables   []store.Table
	Serials  map[string]int64
}

// A Summary says what a backup holds.
type Summary struct {
	Rows, Blobs int64
	// Faults counts the blobs that the hub needs and had lost or damaged, and Examples describes the first few.
	Faults   int
	Examples []string
	SHA256   string
}

func (s *Summary) fault(format string, args ...any) {
	if s.Faults++; len(s.Examples) < 20 {
		s.Examples = append(s.Examples, fmt.Sprintf(format, args...))
	}
}

// Contents describe a whole backup.
type Contents struct {
	Manifest
	Summary
}

// A checksum covers entries in their order.
type checksum struct{ hash.Hash }

func (c checksum) add(name string, content hash.Hash) {
	fmt.Fprintf(c, "%x  %s\n", content.Sum(nil), name)
}

func (c checksum) String() string { return fmt.Sprintf("%x", c.Sum(nil)) }

type writer struct {
	compressed *zstd.Encoder
	archive    *tar.Writer
	sum        checksum
	at         time.Time
}

func newWriter(out io.Writer, at time.Time) (*writer, error) {
	compressed, err := zstd.NewWriter(out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window))
	return &writer{compressed, tar.NewWriter(compressed), checksum{sha256.New()}, at}, err
}

// add returns the content's SHA-256, in hex.
func (w *writer) add(name string, size int64, content io.Reader) (string, error) {
	if err := w.archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.at}); err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err := io.CopyN(io.MultiWriter(w.archive, sum), content, size)
	w.sum.add(name, sum)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func (w *writer) addBytes(name string, content []byte) error {
	_, err := w.add(name, int64(len(content)), bytes.NewReader(content))
	return err
}

func (w *writer) addJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.addBytes(name, text)
}

func (w *writer) finish(summary *Summary) error {
	summary.SHA256 = w.sum.String()
	return errors.Join(w.addJSON(summaryName, summary), w.archive.Close(), w.compressed.Close())
}

var errNotBackup = errors.New("it is not a backup of a hub; give a file that nayose backup wrote")

// damaged blames the file for an error in reading it, unless the disk or the caller is to blame.
func damaged(err error) error {
	if errors.As(err, new(*fs.PathError)) || errors.Is(err, context.Canceled) {
		return err
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut off or damaged; copy it again, or use another backup")
	}
	return fmt.Errorf("it is damaged (%w); copy it again, or use another backup", err)
}

// read passes each entry of rows or of a blob to take, and returns an error unless all was as it was written.
func read(ctx context.Context, in io.Reader, take func(name string, content io.Reader) error) (*Contents, error) {
	decompressed, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return nil, err
	}
	defer decompressed.Close()
	archive, sum, c := tar.NewReader(stoppable{ctx, decompressed}), checksum{sha256.New()}, &Contents{}
	for first := true; ; first = false {
		header, err := archive.Next()
		switch {
		case first && (errors.Is(err, zstd.ErrMagicMismatch) || errors.Is(err, tar.ErrHeader) || err == nil && header.Name != manifestName):
			return nil, errNotBackup
		case err != nil:
			return nil, damaged(err)
		case header.Name == summaryName:
			return c, c.readSummary(archive, decompressed, sum)
		}
		hashed := sha256.New()
		content := io.TeeReader(archive, hashed)
		if first {
			err = c.readManifest(content)
		} else {
			err = take(header.Name, content)
		}
		if err != nil {
			return nil, err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return nil, damaged(err)
		}
		sum.add(header.Name, hashed)
	}
}

func (m *Manifest) readManifest(content io.Reader) error {
	if err := json.NewDecoder(io.LimitReader(content, maxJSON)).Decode(m); err != nil {
		return damaged(err)
	}
	if m.Layout > layout {
		return errors.New("a newer program wrote it; run a newer nayose")
	}
	return m.Format.CheckKnown("it")
}

// readSummary reads on to the end, where Zstandard has a checksum of its own that also covers the summary.
func (s *Summary) readSummary(content, rest io.Reader, sum checksum) error {
	err := json.NewDecoder(io.LimitReader(content, maxJSON)).Decode(s)
	if err == nil {
		_, err = io.Copy(io.Discard, rest)
	}
	if err == nil && s.SHA256 != sum.String() {
		err = errors.New("its checksum does not fit")
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}
