package blob_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/secret"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSealedFiles(t *testing.T) {
	folder := must(blob.Open(t.TempDir()))
	none, other := folder, folder
	folder.Secret, other.Secret = must(secret.New(strings.Repeat("a", 32))), must(secret.New(strings.Repeat("b", 32)))
	// The sizes lie around that of an encrypted chunk.
	for _, size := range []int{0, 1, 64 << 10, 64<<10 + 1, 200_000} {
		content := bytes.Repeat([]byte("clear"), size)[:size]
		hash, kept, err := folder.Keep(bytes.NewReader(content), true)
		if err != nil || kept != int64(size) || folder.Check(hash) != nil {
			t.Fatalf("%d bytes are kept as %d: %v, %v", size, kept, err, folder.Check(hash))
		}
		raw := must(folder.OpenRaw(hash))
		defer raw.Close()
		if !raw.Sealed || !bytes.Equal(must(io.ReadAll(raw)), content) {
			t.Errorf("%d bytes come back changed", size)
		}
		if _, err := none.OpenRaw(hash); !errors.Is(err, secret.ErrMissing) || other.Check(hash) == nil {
			t.Errorf("%d bytes open without their secret: %v", size, err)
		}
		path := folder.Path(blob.RawKey(hash) + ".age")
		stored := must(os.ReadFile(path))
		if bytes.Contains(stored, []byte("clearclear")) {
			t.Errorf("%d bytes are kept in clear", size)
		}
		stored[len(stored)*2/3]++
		if err := os.WriteFile(path, stored, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, onDisk := errors.AsType[*fs.PathError](folder.Check(hash)); !onDisk {
			t.Errorf("damage to %d bytes gives %v", size, folder.Check(hash))
		}
	}
}
