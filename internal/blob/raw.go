package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/nayose-mdm/nayose/internal/secret"
)

// RawKey returns the key of a delivery's bytes, if they are not sealed.
func RawKey(hash string) string { return "raw/" + hash[:1] + "/" + hash }

func sealedKey(hash string) string { return RawKey(hash) + ".age" }

// Keep stores a delivery under its Sum, which it returns. A sealed one is encrypted before any of it is written.
func (f Folder) Keep(in io.Reader, sealed bool) (hash string, size int64, err error) {
	if sealed && f.Secret == nil {
		return "", 0, secret.ErrMissing
	}
	err = f.Put(func(out io.Writer) (string, error) {
		if !sealed {
			hash, size, err = f.Sum(io.TeeReader(in, out), false)
			return RawKey(hash), err
		}
		encrypted, err := f.Secret.Encrypt(out)
		if err != nil {
			return "", err
		}
		if hash, size, err = f.Sum(io.TeeReader(in, encrypted), true); err != nil {
			return "", err
		}
		return sealedKey(hash), encrypted.Close()
	})
	return hash, size, err
}

// Sum returns the SHA-256 of a delivery, in hex, and its size. That of a sealed one is keyed with the secret.
func (f Folder) Sum(in io.Reader, sealed bool) (string, int64, error) {
	hash := sha256.New()
	if sealed {
		if f.Secret == nil {
			return "", 0, secret.ErrMissing
		}
		hash = f.Secret.NewHash()
	}
	size, err := io.CopyBuffer(hash, struct{ io.Reader }{in}, make([]byte, 256<<10))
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
	raw, err := OpenFile(f.Path(RawKey(hash)))
	if !errors.Is(err, fs.ErrNotExist) {
		return raw, err
	}
	path := f.Path(sealedKey(hash))
	if _, absent := os.Stat(path); absent != nil {
		return nil, err
	}
	if f.Secret == nil {
		return nil, secret.ErrMissing
	}
	if raw, err = OpenFile(path); err != nil {
		return nil, err
	}
	content, size, err := f.Secret.Decrypt(raw.SectionReader, raw.Size())
	if err != nil {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: path, Err: err}, raw.Close())
	}
	return &Raw{io.NewSectionReader(decrypted{content, path}, 0, size), raw.Closer, true}, nil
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
