package idoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Reads start small, since most pushes are, and grow to readSize.
const firstRead, readSize = 4 << 10, 64 << 10

var (
	errCutOff   = errors.New("the file is cut off")
	errTooLarge = fmt.Errorf("the IDoc is larger than the limit of %d MiB; have the sender split it", maxBytes>>20)
)

// A window holds a file's bytes from the mark onwards, so that an IDoc lies in one piece however it was read.
type window struct {
	source    io.Reader
	buf       []byte
	mark, pos int
	// dropped counts the line ends that are no longer in buf.
	dropped int
	ended   bool
}

func (w *window) rest() []byte   { return w.buf[w.pos:] }
func (w *window) marked() []byte { return w.buf[w.mark:w.pos] }
func (w *window) line() int      { return 1 + w.dropped + bytes.Count(w.buf[:w.pos], []byte{'\n'}) }

// grow reads on, which invalidates every slice of the window. It reads at least as much as the window holds, so that
// rescanning an unfinished token takes linear time.
func (w *window) grow() error {
	if len(w.buf)-w.mark > maxBytes+longestLine {
		return errTooLarge
	}
	w.dropped += bytes.Count(w.buf[:w.mark], []byte{'\n'})
	w.buf = w.buf[:copy(w.buf, w.buf[w.mark:])]
	w.mark, w.pos = 0, w.pos-w.mark
	end := len(w.buf) + max(min(readSize, max(firstRead, 2*cap(w.buf))), min(len(w.buf), maxBytes-len(w.buf)))
	w.buf = slices.Grow(w.buf, end-len(w.buf))
	for len(w.buf) < end && !w.ended {
		n, err := w.source.Read(w.buf[len(w.buf):end])
		w.buf = w.buf[:len(w.buf)+n]
		if w.ended = err == io.EOF; err != nil && !w.ended {
			return err
		}
	}
	return nil
}

// peek returns the next n bytes, or fewer at the end of the file.
func (w *window) peek(n int) ([]byte, error) {
	for len(w.rest()) < n && !w.ended {
		if err := w.grow(); err != nil {
			return nil, err
		}
	}
	return w.buf[w.pos:min(w.pos+n, len(w.buf))], nil
}

// skipSpace passes over white space and returns the byte that follows, if any.
func (w *window) skipSpace() ([]byte, error) {
	for {
		next, err := w.peek(1)
		if len(next) == 0 || !isSpace(next[0]) {
			return next, err
		}
		w.pos++
	}
}
