package blob

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

// fullDisk takes so many bytes.
type fullDisk int

func (room *fullDisk) Write(data []byte) (int, error) {
	if *room -= fullDisk(len(data)); *room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

func TestCopyHashingStopsAtAFullDisk(t *testing.T) {
	for _, room := range []fullDisk{10, 2 << 20, 8<<20 - 1} {
		if _, err := copyHashing(&room, sha256.New(), bytes.NewReader(make([]byte, 8<<20))); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCopyHashing(t *testing.T) {
	for _, size := range []int{0, 5, 1 << 20, 5<<20 + 3} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		var out bytes.Buffer
		sum := sha256.New()
		n, err := copyHashing(&out, sum, iotest.DataErrReader(bytes.NewReader(data)))
		if want := sha256.Sum256(data); err != nil || n != int64(size) || !bytes.Equal(out.Bytes(), data) || !bytes.Equal(sum.Sum(nil), want[:]) {
			t.Errorf("%d bytes: copied %d with the sum %x: %v", size, n, sum.Sum(nil), err)
		}
		if _, err := copyHashing(io.Discard, sum, io.MultiReader(bytes.NewReader(data), iotest.ErrReader(io.ErrUnexpectedEOF))); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a stream that is cut off after %d bytes gives %v", size, err)
		}
	}
}
