package pull

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/pgp"
	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/internal/store"
)

// undecrypted is a failure of the step decrypt.
type undecrypted struct{ error }

func (u undecrypted) Unwrap() error { return u.error }

// maxCompanionBytes bounds a control file or a signature.
const maxCompanionBytes = 64 << 10

// take does the steps that a delivery has left: fetch, decrypt, and clear it from the place.
func (f *files) take(ctx context.Context, o *Outcome, a *arrival) (err error) {
	if a.record == nil {
		if a.lacks != "" {
			return waiting(a.lacks)
		}
		if err := f.fetch(ctx, o, a); err != nil {
			f.hangUp()
			return err
		}
	}
	if a.record.Kept != "" {
		if err := f.decrypt(ctx, o, a); err != nil {
			return err
		}
	}
	if a.record.Refusal != "" {
		return fmt.Errorf("%w%s", ErrRefused, a.record.Refusal)
	}
	if err := f.clear(ctx, a); err != nil {
		f.hangUp()
		return fmt.Errorf("it is load %d, but cannot be cleared away: %w", a.record.LoadID, err)
	}
	return nil
}

// fetch downloads a delivery: straight into the hub or, if it must be decrypted, to where it can wait for that.
func (f *files) fetch(ctx context.Context, o *Outcome, a *arrival) (err error) {
	r := &store.PulledFile{Pull: f.Name, Name: a.Data.Name, Parts: a.FileParts, Modified: a.Data.Modified.UnixNano()}
	if a.earlier != nil && same(a.earlier.Parts.Data, a.Data) {
		r.Modified = a.earlier.Modified
	} else if a.earlier != nil {
		r.Modified = max(r.Modified, a.earlier.Modified+1)
	}
	if r.Control, err = f.readCompanion(ctx, a.Control); err != nil {
		return err
	}
	if r.Signature, err = f.readCompanion(ctx, a.Signature); err != nil {
		return err
	}
	in, err := f.open(ctx, a.Data)
	if err != nil {
		return err
	}
	defer in.Close()
	if f.from.OpenPGP == nil {
		return f.deliver(ctx, o, a, r, in, r.Control)
	}
	// A file that is only signed is clear text.
	b := &body{in: in}
	if r.Kept, _, err = f.Blobs.Keep(b, a.feed.Tokenises()); err != nil {
		return cmp.Or(b.err, err)
	}
	if err := f.Store.Inbox.SavePulledFile(ctx, r); err != nil {
		return err
	}
	if a.record = r; a.earlier != nil && a.earlier.Kept != r.Kept {
		f.discard(ctx, a.earlier.Kept)
	}
	return nil
}

// deliver sends a delivery's content, and notes what the hub made of it.
func (f *files) deliver(ctx context.Context, o *Outcome, a *arrival, r *store.PulledFile, content io.Reader, control []byte) error {
	d := Delivery{Feed: a.feed.Name, Name: path.Base(clearName(f.from, r.Name)), Control: string(control), Body: content, Modified: time.Unix(0, r.Modified)}
	load, err := f.send(ctx, d)
	if errors.Is(err, ErrRefused) {
		r.Refusal = strings.TrimPrefix(err.Error(), ErrRefused.Error())
	} else if err != nil {
		return err
	}
	kept := r.Kept
	r.LoadID, r.Kept, r.Control, r.Signature = load, "", nil, nil
	if err := f.Store.Inbox.SavePulledFile(ctx, r); err != nil {
		return err
	}
	if f.discard(ctx, kept); load != 0 {
		f.took(o, load)
	}
	a.record = r
	return nil
}

// discard removes bytes that have waited to be decrypted, unless they are a load's too, as a signed file's may be.
func (f *files) discard(ctx context.Context, hash string) {
	if hash == "" {
		return
	}
	if used, err := f.Store.Inbox.NamesBytes(ctx, hash); err != nil || used {
		return
	}
	// Bytes that a backup may need only take room.
	if busy, _ := f.Store.BackingUp(ctx); !busy {
		f.Blobs.Discard(hash)
	}
}

func (f *files) forget(ctx context.Context, r *store.PulledFile) error {
	err := f.Store.Inbox.ForgetPulledFile(ctx, r)
	if err == nil {
		f.discard(ctx, r.Kept)
	}
	return err
}

func (f *files) decrypt(ctx context.Context, o *Outcome, a *arrival) (err error) {
	r := a.record
	raw, err := f.Blobs.OpenRaw(r.Kept)
	if err == nil {
		defer raw.Close()
	}
	if errors.Is(err, fs.ErrNotExist) || f.from.OpenPGP == nil || f.from.OpenPGP.Detached && len(r.Signature) == 0 {
		return cmp.Or(f.forget(ctx, r), error(waiting("another fetch")))
	}
	if err == nil && f.keys == nil {
		f.keys, err = f.from.OpenPGP.Open(func(name string) ([]byte, error) { return f.Config.Bundle.Files[name], nil })
	}
	if err != nil {
		f.keys = nil
		return undecrypted{err}
	}
	content, control, err := f.unlock(r, raw.SectionReader)
	if err == nil {
		b := &body{in: content}
		if err = f.deliver(ctx, o, a, r, b, control); b.err == nil {
			return err
		}
		err = b.err
	}
	// Taking a bad file away ends a trouble that has been told, but a sound one waits for its key.
	told := slices.ContainsFunc(o.before.Troubles, func(t store.PullTrouble) bool { return t.File == r.Name && t.Message == err.Error() })
	if a.gone && told && !errors.Is(err, pgp.ErrKey) {
		return f.forget(ctx, r)
	}
	return undecrypted{err}
}

func (f *files) unlock(r *store.PulledFile, file *io.SectionReader) (content io.Reader, control []byte, err error) {
	if control = r.Control; clearName(f.from, r.Parts.Control.Name) != r.Parts.Control.Name {
		if content, err = f.keys.Decrypt(io.NewSectionReader(bytes.NewReader(control), 0, int64(len(control)))); err == nil {
			control, err = io.ReadAll(io.LimitReader(content, maxCompanionBytes))
		}
		if err != nil {
			return nil, nil, fmt.Errorf("its control file: %w", err)
		}
	}
	if f.from.OpenPGP.Detached {
		content, err = f.keys.ReadDetached(file, r.Signature, !strings.EqualFold(stem(r.Parts.Signature.Name), r.Name))
	} else {
		content, err = f.keys.Read(file)
	}
	return content, control, err
}

// clear archives or removes what the hub has. The data goes last, since its record lasts only as long as it lies there.
func (f *files) clear(ctx context.Context, a *arrival) error {
	if f.from.Archive == "" && !f.from.Remove || a.gone {
		return nil
	}
	place, err := f.connect(ctx)
	if err != nil {
		return err
	}
	for i, file := range []places.File{a.Data, a.Signature, a.Control, a.Data} {
		if file.Name == "" {
			continue
		}
		switch err = unchanged(ctx, place, file); {
		case errors.Is(err, stillness):
			return nil // A new issue is taking its name.
		case err != nil || i == 0:
		case f.from.Remove:
			err = place.Remove(ctx, file.Name)
		default:
			err = place.Move(ctx, file.Name, path.Join(f.from.Archive, file.Name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return f.forget(ctx, a.record)
}

// unchanged fails with stillness if a file is no longer as it was listed.
func unchanged(ctx context.Context, place places.Place, file places.File) error {
	now, err := place.Stat(ctx, file.Name)
	if err == nil && !same(now, file) {
		return stillness
	}
	return err
}

// A download fails, in place of ending, unless it is the whole of the file as that was listed.
type download struct {
	io.ReadCloser
	ctx   context.Context
	place places.Place
	file  places.File
	read  int64
}

func (f *files) open(ctx context.Context, file places.File) (io.ReadCloser, error) {
	place, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	in, err := place.Read(ctx, file.Name)
	if errors.Is(err, places.ErrBeingWritten) || errors.Is(err, fs.ErrNotExist) {
		return nil, stillness
	}
	return &download{ReadCloser: in, ctx: ctx, place: place, file: file}, err
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if d.read += int64(n); d.read > d.file.Size {
		return n, stillness
	}
	if err != io.EOF { // One that is wrapped is a failure.
		return n, cmp.Or(err, d.ctx.Err())
	}
	switch err := unchanged(d.ctx, d.place, d.file); {
	case errors.Is(err, fs.ErrNotExist):
		return n, stillness
	case err != nil:
		return n, err
	case d.read < d.file.Size:
		return n, fmt.Errorf("it ended after %d of its %d bytes", d.read, d.file.Size)
	}
	return n, io.EOF
}

func (f *files) readCompanion(ctx context.Context, file places.File) ([]byte, error) {
	if file.Name == "" {
		return nil, nil
	}
	if file.Size > maxCompanionBytes {
		return nil, fmt.Errorf("%s is past the limit of %d KiB for a control file or a signature", file.Name, maxCompanionBytes>>10)
	}
	in, err := f.open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(in)
}
