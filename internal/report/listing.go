package report

import (
	"bufio"
	"encoding/csv"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Listing is rows under typed columns. It is written as its rows come, so that its size does not matter.
type Listing struct {
	Name    string
	Columns model.Attributes
	// Rows yields each value in the canonical text of its column's type, or blank for none. A row is valid until the
	// next, and an error is the last thing yielded.
	Rows iter.Seq2[[]string, error]
}

var listingFormats = map[string]func(Listing, io.Writer) error{
	"csv": Listing.writeCSV, "jsonl": Listing.writeJSONLines, "parquet": Listing.writeParquet, "xlsx": Listing.writeWorkbook,
}

// ListingFormats returns the formats in which a listing can be written. Each is also its files' extension.
func ListingFormats() []string { return slices.Sorted(maps.Keys(listingFormats)) }

// Write writes the listing in one of ListingFormats.
func (l Listing) Write(w io.Writer, format string) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := listingFormats[format](l, out); err != nil {
		return err
	}
	return out.Flush()
}

// joined shows a list's members in one cell.
func joined(value string) string { return strings.ReplaceAll(value, model.ListSeparator, "|") }

func members(list string) iter.Seq[string] {
	return strings.FieldsFuncSeq(list, func(r rune) bool { return r == rune(model.ListSeparator[0]) })
}

func (l Listing) writeCSV(w io.Writer) error {
	out, record := csv.NewWriter(w), make([]string, len(l.Columns))
	for i, column := range l.Columns {
		record[i] = column.Name
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for values, err := range l.Rows {
		if err != nil {
			return err
		}
		for i, column := range l.Columns {
			if record[i] = values[i]; column.Type == model.TypeText || column.Type == model.TypeList {
				record[i] = SafeText(joined(values[i]))
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func (l Listing) writeJSONLines(w io.Writer) error {
	var line []byte
	for values, err := range l.Rows {
		if err != nil {
			return err
		}
		line = append(line[:0], '{')
		for i, column := range l.Columns {
			line = append(appendJSON(append(appendQuoted(line, column.Name), ':'), column.Type, values[i]), ',')
		}
		line = append(line[:len(line)-1], "}\n"...)
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// appendJSON writes money as a string, which no reader turns into a float.
func appendJSON(line []byte, of model.Type, value string) []byte {
	switch {
	case of == model.TypeList:
		line = append(line, '[')
		for member := range members(value) {
			if line[len(line)-1] != '[' {
				line = append(line, ',')
			}
			line = appendQuoted(line, member)
		}
		return append(line, ']')
	case value == "":
		return append(line, "null"...)
	case of == model.TypeNumber || of == model.TypeFlag:
		return append(line, value...)
	}
	return appendQuoted(line, value)
}

func appendQuoted(line []byte, text string) []byte {
	line, _ = jsontext.AppendQuote(line, text) // It fails only for bytes that are no UTF-8, having written U+FFFD for them.
	return line
}
