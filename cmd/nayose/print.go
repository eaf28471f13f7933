package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/nayose-mdm/nayose/domain/model"
)

// plain keeps a source's text from steering the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case string(r) == model.ListSeparator:
			return '|'
		case unicode.IsControl(r) && r != '\n':
			return '�'
		}
		return r
	}, text)
}

// A table lines up its columns, wide characters too.
type table [][]string

func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = strings.ReplaceAll(plain(cell), "\n", " ")
	}
	*t = append(*t, row)
}

func (t *table) print(w io.Writer, indent string) {
	var widths []int
	for _, row := range *t {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	for _, row := range *t {
		line := indent
		for i, cell := range row {
			line += cell + strings.Repeat(" ", 2+widths[i]-uniseg.StringWidth(cell))
		}
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
}

// count writes a number with thousands separators.
func count[N ~int | ~int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// counted writes a number with its noun.
func counted[N ~int | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// number writes an ID, or nothing for zero.
func number[N ~int64](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

// clock writes a time, or nothing for zero.
func clock(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.DateTime)
}

func parseNumber[N ~int64](what, text string) (N, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not the number of %s", text, what)
	}
	return N(n), nil
}

// A dateFlag is a flag that holds YYYY-MM-DD.
type dateFlag struct{ date *model.Date }

func (f dateFlag) Type() string   { return "date" }
func (f dateFlag) String() string { return f.date.String() }
func (f dateFlag) Set(text string) (err error) {
	*f.date, err = model.ParseDate(text)
	return err
}

// writeFile gives a file its name only once it is whole.
func writeFile(path string, write func(io.Writer) error) (err error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	out := bufio.NewWriterSize(file, 256<<10)
	if err := errors.Join(write(out), out.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
