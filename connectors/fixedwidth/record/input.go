// Package record cuts a file into records: lines, runs of one length, or records behind descriptor words. It is what
// the fixed-width and copybook formats have in common.
package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// MaxLength is the length in bytes of the longest record.
const MaxLength = 16 << 20

const bufferSize = 256 << 10

// ErrSampleEnd ends the records of a sample that is not the whole file.
var ErrSampleEnd = errors.New("end of the sample")

// ErrCutOff is in the chain of every error about a file that ends too early.
var ErrCutOff = errors.New("the file is cut off")

// An Input is a window on a file. A copy of an Input that Sample returned reads the same bytes again.
type Input struct {
	source io.Reader
	store  []byte
	// window is what has been read and not yet taken.
	window []byte
	// err is what ended the reading of source.
	err error
	// held is how many bytes at the end of the file are no part of any record.
	held int
	// offset is the position of window in the file.
	offset int64
}

// NewInput reads source, less the given numbers of bytes at its start and end.
func NewInput(source io.Reader, header, trailer int) (*Input, error) {
	in := &Input{source: source, held: trailer}
	if in.peek(header + 1); len(in.window) < header+trailer {
		return nil, in.ended("it is shorter than its header and trailer of %d bytes", header+trailer)
	}
	in.take(header)
	return in, nil
}

// DropMark steps over a byte-order mark at the start of a text file.
func (in *Input) DropMark(page *codepage.Page) error {
	switch start := in.peek(4); {
	case bytes.HasPrefix(start, []byte("\xEF\xBB\xBF")):
		if page.EBCDIC() {
			return page.Mistaken("UTF-8", "it starts with a byte-order mark")
		}
		in.take(3)
	case len(start) >= 4 && (string(start[:2]) == "\xFF\xFE" && start[3] == 0 || string(start[:3]) == "\xFE\xFF\x00"):
		return fmt.Errorf("wrong code page: the file is UTF-16, not %s; save it as %[1]s", page.Name())
	}
	return nil
}

// Sample returns the head of the file, enough for several records of a length, without using it up. The sample is
// valid until the Input is next read.
func (in *Input) Sample(length int) (Input, error) {
	sample := Input{window: in.peek(max(bufferSize/2, 4*length)), err: in.err, offset: in.offset}
	if in.err == nil {
		sample.err = ErrSampleEnd
	} else if !in.Whole() {
		return sample, in.err
	}
	return sample, nil
}

// Bytes returns what a sample has left.
func (in *Input) Bytes() []byte { return in.window }

// Whole reports whether a sample reaches the end of the file.
func (in *Input) Whole() bool { return errors.Is(in.err, io.EOF) }

// From returns a sample less its first n bytes.
func (in *Input) From(n int) Input {
	rest := *in
	rest.take(min(n, len(in.window)))
	return rest
}

// peek returns at least n bytes, unless the file ends first.
func (in *Input) peek(n int) []byte {
	if len(in.window) < n+in.held && in.err == nil {
		in.fill(n + in.held)
	}
	return in.window[:max(0, len(in.window)-in.held)]
}

func (in *Input) fill(n int) {
	if in.store == nil {
		// A file that is no longer than this never gets a larger store.
		in.store = make([]byte, 4<<10)
		if in.refill(); in.err != nil {
			return
		}
	}
	if len(in.store) < max(n, bufferSize) {
		in.store = make([]byte, max(2*n, bufferSize))
	}
	in.refill()
}

func (in *Input) refill() {
	end := copy(in.store, in.window)
	// Filling the store whatever the size of each read makes a file's sample the same from any source.
	for end < len(in.store) && in.err == nil {
		var count int
		count, in.err = in.source.Read(in.store[end:])
		end += count
	}
	in.window = in.store[:end]
}

func (in *Input) take(n int) []byte {
	taken := in.window[:n:n]
	in.window = in.window[n:]
	in.offset += int64(n)
	return taken
}

// ended explains why peek came short: the file is cut off, unless reading it failed.
func (in *Input) ended(format string, args ...any) error {
	if !in.Whole() {
		return in.err
	}
	return fmt.Errorf("%w: %s", ErrCutOff, fmt.Sprintf(format, args...))
}

// finished reports whether rest is no more than an editor or a transfer adds to the end of a file.
func (in *Input) finished(rest []byte) bool {
	if len(rest) > 3 || in.err == nil {
		return false
	}
	end := string(bytes.TrimSuffix(rest, []byte{endOfFile}))
	return end == "" || end == "\n" || end == "\r\n"
}

const endOfFile = 0x1A
