package messages

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nayose-mdm/nayose/connectors/jsonrows"
)

// A Message is one record of a partition.
type Message struct {
	Partition int
	Offset    int64
	Time      time.Time
	// Value is empty in a tombstone.
	Key, Value []byte
}

type envelope struct {
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
	Time      string `json:"time"`
	Key       string `json:"key"`
	Tombstone bool   `json:"tombstone"`
	Fault     string `json:"fault,omitempty"`
	// Text, or else Bytes, is what a message with a fault held.
	Text  string `json:"text,omitempty"`
	Bytes []byte `json:"base64,omitempty"`
}

// maxBytes keeps a line within jsonrows.MaxRow even if every byte of it must be escaped.
const (
	maxBytes    = 2 << 20
	maxKeyBytes = 64 << 10
)

// Append appends a message as one line. Whatever the message holds, the line can be read, if only to be quarantined.
// KeyFields are those of the feed's key, which a tombstone's own key must fill; without them, tombstones are faults.
func (m Message) Append(dst []byte, keyFields []string) []byte {
	e := envelope{Partition: m.Partition, Offset: m.Offset, Time: m.Time.UTC().Format(time.RFC3339), Tombstone: len(m.Value) == 0}
	if utf8.Valid(m.Key) && len(m.Key) <= maxKeyBytes {
		e.Key = string(m.Key)
	}
	object, err := compact(m.Value)
	if e.Tombstone {
		object, err = keyObject(e.Key, keyFields)
	}
	if err != nil {
		object, e.Fault = []byte("{}"), fmt.Sprintf("partition %d offset %d: %v", m.Partition, m.Offset, err)
		if held := m.Value[:min(len(m.Value), maxBytes)]; utf8.Valid(held) {
			e.Text = string(held)
		} else {
			e.Bytes = held
		}
	}
	head, _ := json.Marshal(e) // It has only plain values.
	if dst = append(append(dst, `{"_kafka":`...), head...); len(object) > len("{}") {
		dst = append(dst, ',')
	}
	return append(append(dst, object[1:]...), '\n')
}

// keyObject returns the fields that a tombstone's key gives.
func keyObject(key string, fields []string) ([]byte, error) {
	switch object, err := compact([]byte(key)); {
	case len(fields) == 0:
		return nil, errors.New("it is a tombstone, and only records can be retired; send a line that reverses the movement")
	case key == "":
		return nil, errors.New("it is a tombstone with no key in UTF-8, so it names no record")
	case slices.Equal(fields, []string{KeyField}):
		return []byte("{}"), nil
	case err == nil:
		return object, nil
	case len(fields) > 1:
		return nil, fmt.Errorf("it is a tombstone, whose key must be a JSON object with the fields %q", fields)
	}
	// A producer that writes keys as JSON puts quotes round a text.
	_ = json.Unmarshal([]byte(key), &key)
	return json.Marshal(map[string]string{fields[0]: key})
}

// compact returns a JSON object on one line, unless it is past a limit at which jsonrows would refuse its whole file.
func compact(value []byte) ([]byte, error) {
	value = bytes.TrimPrefix(value, []byte("\ufeff"))
	if len(value) > maxBytes {
		return nil, fmt.Errorf("the message is past the limit of %d MiB", maxBytes>>20)
	}
	object, err := jsontext.AppendFormat(nil, value, jsontext.PreserveRawStrings(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("the message is not JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	} else if err != nil || object[0] != '{' {
		return nil, errors.New("the message is not a JSON object")
	}
	const spare = 64 // For the envelope.
	// names holds, for each depth, at least the length of the full name there.
	var names [jsonrows.MaxDepth + 1]int
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	for tokens, outline := spare, 0; ; tokens++ {
		start := decoder.InputOffset()
		if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
			return object, nil
		}
		depth := decoder.StackDepth()
		if depth > jsonrows.MaxDepth || tokens > jsonrows.MaxFields || outline > jsonrows.MaxRow/2 {
			return nil, fmt.Errorf("the message is past the limit of %d levels or %d names and values", jsonrows.MaxDepth, jsonrows.MaxFields)
		}
		switch kind, position := decoder.StackIndex(depth); {
		case kind == '[':
			names[depth] = names[depth-1] + len("[100000]")
		case kind == '{' && position%2 == 1:
			names[depth] = names[depth-1] + int(decoder.InputOffset()-start)
		}
		outline += names[depth]
	}
}
