package blob

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/nayose-mdm/nayose/internal/secret"
)

// RawKey returns the key of a delivery's bytes, if they are not sealed.
func RawKey(hash string) string { return "raw/" + hash[:1] + "/" + hash }

func sealedKey(hash string) string { return RawKey(hash) + ".age" }

// Keep stores a delivery under its Sum, which it returns. A sealed one is encrypted before any of it is written.
func (f Folder) Keep(in io.Reader, sealed bool) (hash string, size int64, err error) {
	err = f.Put(func(out io.Writer) (key string, err error) {
		key, hash, size, err = f.Pack(out, in, sealed)
		return key, err
	})
	return hash, size, err
}

// Pack writes a delivery as it is kept, and returns its key, its Sum and its size.
func (f Folder) Pack(out io.Writer, in io.Reader, sealed bool) (key, hash string, size int64, err error) {
	if !sealed {
		hash, size, err = f.copySum(out, in, false)
		return RawKey(hash), hash, size, err
	}
	if f.Secret == nil {
		return "", "", 0, secret.ErrMissing
	}
	encrypted, err := f.Secret.Encrypt(out)
	if err != nil {
		return "", "", 0, err
	}
	if hash, size, err = f.copySum(encrypted, in, true); err != nil {
		return "", "", 0, err
	}
	return sealedKey(hash), hash, size, encrypted.Close()
}

// Sum returns the SHA-256 of a delivery, in hex, and its size. That of a sealed one is keyed with the secret.
func (f Folder) Sum(in io.Reader, sealed bool) (string, int64, error) {
	return f.copySum(io.Discard, in, sealed)
}

func (f Folder) copySum(out io.Writer, in io.Reader, sealed bool) (string, int64, error) {
	hash := sha256.New()
	if sealed {
		if f.Secret == nil {
			return "", 0, secret.ErrMissing
		}
		hash = f.Secret.NewHash()
	}
	size, err := copyHashing(out, hash, in)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// A Raw is a delivery's bytes as they came.
type Raw struct {
	*io.SectionReader
	io.Closer
	// Sealed says that they are kept encrypted: they hold the clear text of what their feed tokenises.
	Sealed bool
}

// OpenRaw opens the kept bytes that have a hash. Sealed ones are decrypted as they are read, and need the secret.
func (f Folder) OpenRaw(hash string) (*Raw, error) {
	raw, err := f.openKept(RawKey(hash))
	if !errors.Is(err, fs.ErrNotExist) {
		return raw, err
	}
	path := f.Path(sealedKey(hash))
	raw, failure := f.openKept(sealedKey(hash))
	switch {
	case errors.Is(failure, fs.ErrNotExist):
		return nil, err
	case failure != nil:
		return nil, failure
	case f.Secret == nil:
		return nil, errors.Join(secret.ErrMissing, raw.Close())
	}
	content, size, err := f.Secret.Decrypt(raw.SectionReader, raw.Size())
	if err != nil {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: path, Err: err}, raw.Close())
	}
	return &Raw{io.NewSectionReader(decrypted{content, path}, 0, size), raw.Closer, true}, nil
}

func (f Folder) openKept(key string) (*Raw, error) {
	if f.Small != nil {
		body, found, err := f.Small(key)
		if err != nil {
			return nil, &fs.PathError{Op: "open", Path: key, Err: err}
		}
		if found {
			return &Raw{SectionReader: io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))), Closer: io.NopCloser(nil)}, nil
		}
	}
	return f.Get(key)
}

// OpenFile opens a delivery that is not kept.
func OpenFile(path string) (*Raw, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Raw{SectionReader: io.NewSectionReader(file, 0, info.Size()), Closer: file}, nil
}

// decrypted reports damage as the disk's fault, and not the sender's.
type decrypted struct {
	content io.ReaderAt
	path    string
}

func (d decrypted) ReadAt(p []byte, offset int64) (int, error) {
	n, err := d.content.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &fs.PathError{Op: "read", Path: d.path, Err: err}
	}
	return n, err
}

// Check returns an error unless the kept bytes that have a hash are still those that came.
func (f Folder) Check(hash string) error {
	raw, err := f.OpenRaw(hash)
	if err != nil {
		return err
	}
	defer raw.Close()
	found, _, err := f.Sum(raw, raw.Sealed)
	if err == nil && found != hash {
		return errors.New("its bytes have changed")
	}
	return err
}

// RawKeys returns the keys under which the bytes that have a hash may be kept.
func RawKeys(hash string) []string { return []string{RawKey(hash), sealedKey(hash)} }

// Discard removes kept bytes that nothing needs.
func (f Folder) Discard(hash string) {
	for _, key := range RawKeys(hash) {
		f.Remove(key)
	}
}

// Keeps reports whether the bytes that have a hash are known to be there as a blob.
func (f Folder) Keeps(hash string) bool { return slices.ContainsFunc(RawKeys(hash), f.Has) }
