package record

import (
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// CheckEncoding is the usual advice on an unmappable byte.
const CheckEncoding = "is that the file's encoding?"

// Unmappable returns the fault for the error that decoding gave for a field at an offset in its record.
func Unmappable(field string, offset int, err error, page, advice string) connectors.Fault {
	cause := err.Error()
	if bad, ok := errors.AsType[*codepage.UnmappableError](err); ok {
		cause = fmt.Sprintf("%s at byte %d: % X is not a character of %s; %s", field, offset+bad.Offset, bad.Bytes, page, advice)
	}
	return connectors.Fault{Field: field, Cause: cause, Encoding: true}
}

// Misfit returns the fault for a record whose length its layout cannot explain.
func Misfit(r *Record, length int) connectors.Fault {
	return connectors.Fault{Cause: fmt.Sprintf("the %s has %d bytes and its layout %d; it is damaged or has another layout",
		r.Place.Unit, len(r.Data), length)}
}

// AppendString appends UTF-8 text as a JSON string, with every control character escaped.
func AppendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r < ' ' || 0x7F <= r && r <= 0x9F:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, string(r)...)
		}
	}
	return append(dst, '"')
}
