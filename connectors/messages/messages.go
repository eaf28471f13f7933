// Package messages is the format in which Kafka messages are kept: JSON Lines, where each object has the fields of a
// message and, under "_kafka", where it stood in its topic.
package messages

import (
	"io"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/jsonrows"
)

// Spec describes the JSON objects that a pull reads from a Kafka topic. Their fields are named as in the format json.
// Each also has _kafka.key, _kafka.partition, _kafka.offset and _kafka.time.
type Spec struct {
	// A message holds only what changes: a field that it leaves out keeps its value, and null clears it.
	Partial bool `yaml:"partial,omitempty"`
}

// The fields that order a partition's messages, and the one that holds a message's key.
const (
	TimeField   = "_kafka.time"
	OffsetField = "_kafka.offset"
	KeyField    = "_kafka.key"
)

const (
	tombstoneField = "_kafka.tombstone"
	faultField     = "_kafka.fault"
)

type format struct {
	rows    connectors.Format
	partial bool
}

// New returns the format that spec describes.
func New(spec Spec, _ connectors.ReadFile) (connectors.Format, error) {
	// Which messages share a load is chance, so a field that all of them lack must not refuse it.
	rows, err := jsonrows.New(jsonrows.Spec{Partial: true}, nil)
	return format{rows, spec.Partial}, err
}

func (f format) Open(in io.Reader, want []string) (connectors.Reader, error) {
	rows, err := f.rows.Open(in, want)
	return reader{rows, f.partial}, err
}

type reader struct {
	connectors.Reader
	partial bool
}

func (r reader) Next() (*connectors.Row, error) {
	row, err := r.Reader.Next()
	if err != nil {
		return nil, err
	}
	s := &row.Segments[0]
	value := func(name string) string {
		if i := slices.Index(s.Names, name); i >= 0 {
			return string(s.Values[i])
		}
		return ""
	}
	if cause := value(faultField); cause != "" {
		row.Faults = append(row.Faults[:0], connectors.Fault{Cause: cause})
	}
	if s.Deleted = value(tombstoneField) == "true"; !s.Deleted && !r.partial {
		for i, kind := range s.Kinds {
			if kind == connectors.Keep {
				s.Kinds[i] = connectors.Text
			}
		}
	}
	return row, nil
}
