package repeat

import (
	"os"
	"slices"
	"sync"
)

// heldBytes is how much a spool keeps in memory before it starts a file.
const heldBytes = 4 << 20

// A spool keeps runs of bytes. Goroutines may write to it and read from it at the same time.
type spool struct {
	folder string
	mutex  sync.Mutex
	held   int
	file   *os.File
	end    int64
}

// An extent is bytes that a spool holds, or else their place in its file.
type extent struct {
	held   []byte
	offset int64
	size   int
}

func (s *spool) write(data []byte) (extent, error) {
	e, err := s.reserve(len(data))
	switch {
	case err != nil:
	case e.offset < 0:
		e.held = slices.Clone(data)
	default:
		_, err = s.file.WriteAt(data, e.offset)
	}
	return e, err
}

func (s *spool) reserve(size int) (_ extent, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.held+size <= heldBytes {
		s.held += size
		return extent{offset: -1, size: size}, nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.folder, "ids"); err != nil {
			return extent{}, err
		}
		// Without a name, the file goes when the process does. Windows refuses, and close tries again.
		_ = os.Remove(s.file.Name())
	}
	s.end += int64(size)
	return extent{offset: s.end - int64(size), size: size}, nil
}

// read returns an extent's bytes, which may lie in the buffer.
func (s *spool) read(e extent, buffer *[]byte) ([]byte, error) {
	if e.held != nil {
		return e.held, nil
	}
	*buffer = slices.Grow((*buffer)[:0], e.size)[:e.size]
	_, err := s.file.ReadAt(*buffer, e.offset)
	return *buffer, err
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // Nothing in it is needed.
	}
}
