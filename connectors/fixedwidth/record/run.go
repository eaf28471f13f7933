package record

import (
	"io"
	"slices"
)

// A Source yields records and then io.EOF. It is a Scanner or a Run.
type Source interface {
	Next() (*Record, error)
}

// A Run holds copies of consecutive records, so that one goroutine can decode them while another cuts the next.
type Run struct {
	Records []Record
	next    int
	end     error
	// data holds the records' bytes. What append leaves behind as it grows stays valid.
	data []byte
}

// Fill replaces the run with the next records, about size bytes of them, and reports whether more may follow.
func (r *Run) Fill(from Source, size int) (more bool) {
	r.Records, r.data, r.next, r.end = r.Records[:0], r.data[:0], 0, io.EOF
	// An empty record takes room too.
	for len(r.data)+16*len(r.Records) < size {
		record, err := from.Next()
		if err != nil {
			r.end = err
			return false
		}
		start := len(r.data)
		r.data = append(r.data, record.Data...)
		// Set field by field, the record is not first built on the stack, which takes longer than cutting it.
		r.Records = slices.Grow(r.Records, 1)[:len(r.Records)+1]
		kept := &r.Records[len(r.Records)-1]
		kept.Data, kept.Skip, kept.Doubtful = r.data[start:len(r.data):len(r.data)], record.Skip, record.Doubtful
		kept.Place.Unit, kept.Place.Number = record.Place.Unit, record.Place.Number
	}
	return true
}

// Next returns the next record, and after the last one io.EOF or the error that ended the file.
func (r *Run) Next() (*Record, error) {
	if r.next == len(r.Records) {
		return nil, r.end
	}
	r.next++
	return &r.Records[r.next-1], nil
}
