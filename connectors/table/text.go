package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// OpenText returns the text after any byte-order mark, in a buffer of the given size or one that holds it all, and a
// view of as much of it as that holds. Marked text is UTF-8: UTF-16 is converted, with U+FFFD for a broken character.
func OpenText(in io.Reader, size int) (text *bufio.Reader, start []byte, marked bool, err error) {
	raw := bufio.NewReader(&sticky{in: in})
	mark, err := raw.Peek(raw.Size())
	if errors.Is(err, io.EOF) {
		// UTF-16 grows by half at most.
		size = min(size, 2*len(mark)+16)
	}
	mark = mark[:min(len(mark), 3)]
	in = raw
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, nil, false, err
	case string(mark) == "\xEF\xBB\xBF":
		_, _ = raw.Discard(len(mark))
		marked = true
	case bytes.HasPrefix(mark, []byte("\xFF\xFE")) || bytes.HasPrefix(mark, []byte("\xFE\xFF")):
		in, marked = textunicode.UTF16(textunicode.BigEndian, textunicode.ExpectBOM).NewDecoder().Reader(raw), true
	}
	text = bufio.NewReaderSize(in, size)
	if start, err = text.Peek(size); errors.Is(err, io.EOF) {
		err = nil
	}
	return text, start, marked, err
}

// sticky repeats a reader's error, which a bufio.Reader reports only once.
type sticky struct {
	in  io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.in.Read(p)
	}
	return n, s.err
}

// LineEnd is bytes.IndexAny for a few single bytes, at the speed of bytes.IndexByte.
func LineEnd(text []byte, ends string) int {
	// The stride keeps the search for an end that the file never has from running far past the one that it has.
	const stride = 256
	for start := 0; start < len(text); start += stride {
		part, found := text[start:min(start+stride, len(text))], false
		for i := range len(ends) {
			if at := bytes.IndexByte(part, ends[i]); at >= 0 {
				part, found = part[:at], true
			}
		}
		if found {
			return start + len(part)
		}
	}
	return -1
}

// Loss is the cause of a fault in text for which HasLoss holds.
const Loss = "U+FFFD (EF BF BD) stands where a character was lost; restore it at the source"

// HasLoss reports whether text has the character that programs put in place of one that they could not decode.
func HasLoss(text []byte) bool { return bytes.Contains(text, []byte("\uFFFD")) }

// maxName is how many bytes of a column's name count.
const maxName = 1024

// IsPadding reports whether r is space of any width, or one of the invisible marks that programs leave around text:
// NUL, the end-of-file mark of DOS, a zero-width space and a byte-order mark.
func IsPadding(r rune) bool {
	return unicode.IsSpace(r) || r == 0 || r == 0x1A || r == 0x200B || r == 0xFEFF
}

// Trim removes the padding around a cell.
func Trim(cell []byte) []byte {
	if Bare(cell) {
		return cell
	}
	return bytes.TrimFunc(cell, IsPadding)
}

// Bare reports whether a cell plainly has no padding. Unlike Trim, it is small enough to be inlined.
func Bare(cell []byte) bool {
	return len(cell) == 0 || int8(cell[0]) > ' ' && int8(cell[len(cell)-1]) > ' '
}

// Fold removes from a name the differences of case, width and spacing. An underscore counts as spacing.
func Fold(name string) string { return string(new(folder).fold([]byte(name))) }

// A folder is Fold without its allocations.
type folder struct {
	normal norm.Iter
	folded []byte
}

// fold returns bytes that are valid until the next call.
func (f *folder) fold(name []byte) []byte {
	folded, n := slices.Grow(f.folded[:0], len(name))[:len(name)], 0
	// Letters and digits of ASCII need no normalising, but the last of them may combine with what follows.
	for ; n < len(name) && lowered[name[n]] != 0; n++ {
		folded[n] = lowered[name[n]]
	}
	if n == len(name) {
		f.folded = folded
		return folded
	}
	n = max(n-1, 0)
	f.folded, name = folded[:n], name[n:]
	for f.normal.Init(norm.NFKC, name); !f.normal.Done(); {
		for _, r := range string(f.normal.Next()) {
			if r != '_' && !IsPadding(r) {
				f.folded = utf8.AppendRune(f.folded, unicode.ToLower(r))
			}
		}
	}
	return f.folded
}

// lowered has the folded form of the letters and digits of ASCII, and 0 for other bytes.
var lowered = func() (table [256]byte) {
	for _, b := range []byte("0123456789abcdefghijklmnopqrstuvwxyz") {
		table[b], table[unicode.ToUpper(rune(b))] = b, b
	}
	return table
}()

// isFigure reports whether a cell is a number or a date: it has a digit, and no letter but a unit of Japanese.
func isFigure(cell []byte) bool {
	digit := false
	for len(cell) > 0 {
		r, size := utf8.DecodeRune(cell)
		cell = cell[size:]
		switch {
		case unicode.IsDigit(r):
			digit = true
		case unicode.IsLetter(r) && (!digit || !slices.Contains(counters, r)):
			return false
		}
	}
	return digit
}

var counters = []rune("円件台本個年月日")

// ErrorValue is the cause of a fault in a cell such as #N/A.
func ErrorValue(cell []byte) string {
	return fmt.Sprintf("%.20s is a spreadsheet's error, not a value; correct or clear the cell", cell)
}

// isErrorValue reports whether a cell is what a spreadsheet shows in place of a value that it could not work out or fit.
func isErrorValue(cell []byte) bool {
	if len(cell) < 4 || cell[0] != '#' {
		return false
	}
	switch string(cell) {
	case "#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!":
		return true
	}
	return len(bytes.TrimLeft(cell, "#")) == 0
}
