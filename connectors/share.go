package connectors

import "io"

// A Share is one goroutine's share of the rows that a Reader has left. The shares of a reader take turns to Take, and
// then decode at the same time. Their runs, in the order in which they were taken, give exactly the rows and the error
// that the reader would have.
type Share interface {
	// Take moves on to the next run, of about size bytes, and reports whether another follows it.
	Take(size int) (more bool)
	// Next is the Reader's, and returns io.EOF at the end of the run.
	Next() (*Row, error)
}

// A Sharer is a Reader that can find where its rows end without decoding them.
type Sharer interface {
	Share() Share
}

// ShareOf returns a further share of a reader, which is from then on read only through its shares. One that is no
// Sharer decodes in Take, and so on one core at a time.
func ShareOf(r Reader) Share {
	if sharer, ok := r.(Sharer); ok {
		return sharer.Share()
	}
	return &copies{reader: r}
}

// copies holds a run of decoded rows.
type copies struct {
	reader Reader
	rows   []Row
	next   int
	end    error

	// The rows point into these. What append leaves behind as it grows them stays valid.
	bytes    []byte
	values   [][]byte
	kinds    []Kind
	segments []Segment
	faults   []Fault
}

func (c *copies) Take(size int) bool {
	c.rows, c.next, c.end = c.rows[:0], 0, io.EOF
	c.bytes, c.values, c.kinds, c.segments, c.faults = c.bytes[:0], c.values[:0], c.kinds[:0], c.segments[:0], c.faults[:0]
	// A blank value takes the room of a slice.
	for len(c.bytes)+24*(len(c.values)+len(c.rows)) < size {
		row, err := c.reader.Next()
		if err != nil {
			c.end = err
			return false
		}
		kept := Row{Place: row.Place, Skip: row.Skip, Address: row.Address, Raw: keep(&c.bytes, row.Raw), Faults: keep(&c.faults, row.Faults), Segments: keep(&c.segments, row.Segments)}
		for i := range kept.Segments {
			segment := &kept.Segments[i]
			segment.Kinds, segment.Values = keep(&c.kinds, segment.Kinds), keep(&c.values, segment.Values)
			for j, value := range segment.Values {
				segment.Values[j] = keep(&c.bytes, value)
			}
		}
		c.rows = append(c.rows, kept)
	}
	return true
}

func keep[T any](store *[]T, items []T) []T {
	if len(items) == 0 {
		return nil
	}
	start := len(*store)
	*store = append(*store, items...)
	return (*store)[start:len(*store):len(*store)]
}

func (c *copies) Next() (*Row, error) {
	if c.next == len(c.rows) {
		return nil, c.end
	}
	c.next++
	return &c.rows[c.next-1], nil
}
