package connectors

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Writable is a Format that can also write its files.
type Writable interface {
	// Writer prepares to write records that have these fields, by full name. It refuses a field that the layout lacks.
	Writer(fields []string, style Style) (Writer, error)
}

// A Writer makes files that its format reads back equal. It never cuts, rounds or replaces a value.
type Writer interface {
	// Record returns the bytes of one record, whose cells are in the order of the fields. A value that the layout
	// cannot hold is an *Unfit.
	Record(cells []Cell) ([]byte, error)
	// File joins what Record returned into a whole file.
	File(records [][]byte, stamp Stamp) ([]byte, error)
	// Others lists the fields of the layout that the writer was not given, and that its files will therefore blank.
	Others() []string
}

// Style settles what a reader tells by itself.
type Style struct {
	// LineEnd is "\r\n", "\n" or, for records that follow each other directly, empty.
	LineEnd string
	// Control has the fields of each IDoc's control record.
	Control map[string]string
}

// A Stamp is what a file says of itself.
type Stamp struct {
	Time time.Time
	// First is the number of the first record, in a format that numbers them across files.
	First int64
}

// A Cell is a value to write. A Number has the form that Kind describes, or a comma for its point. Only IDocs can Keep.
type Cell struct {
	Text string
	Kind Kind
}

// Unfit is why a field cannot hold a value.
type Unfit struct{ Field, Cause string }

func (u *Unfit) Error() string { return u.Field + ": " + u.Cause }

// Unfitf returns an *Unfit.
func Unfitf(field, format string, args ...any) error {
	return &Unfit{field, fmt.Sprintf(format, args...)}
}

// CheckText refuses text that no format carries unchanged.
func CheckText(field, text string) error {
	if !utf8.ValidString(text) {
		return Unfitf(field, "the value is not valid text")
	}
	for _, r := range text {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\uFFFE' || r == '\uFFFF' {
			return Unfitf(field, "the value has the control character or line end %U", r)
		}
	}
	if strings.Trim(text, " \u3000") != text {
		return Unfitf(field, "the value starts or ends with a blank, which would be taken for padding")
	}
	return nil
}
