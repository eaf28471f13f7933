package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// A row is one row of a sheet, from its first column on. With no height it has the usual one.
type row struct {
	cells  []cell
	height int
}

// appendRow appends the row numbered n as SpreadsheetML. Text goes in as a string cell, which nothing evaluates.
func appendRow(xml []byte, n int, r row, styles *styles) []byte {
	xml = strconv.AppendInt(append(xml, `<row r="`...), int64(n), 10)
	if r.height > 0 {
		xml = strconv.AppendInt(append(xml, `" customHeight="1" ht="`...), int64(r.height), 10)
	}
	xml = append(xml, `">`...)
	for _, c := range r.cells {
		xml = strconv.AppendInt(append(xml, `<c s="`...), int64(styles[c.look][c.format]), 10)
		switch {
		case c.value == "":
			xml = append(xml, `"/>`...)
		case c.format.isText():
			xml = append(xml, `" t="inlineStr"><is><t`...)
			if c.value[0] <= ' ' || c.value[len(c.value)-1] <= ' ' {
				xml = append(xml, ` xml:space="preserve"`...)
			}
			xml = append(appendText(append(xml, '>'), fitted(c.value)), `</t></is></c>`...)
		case c.format == asFlag:
			xml = append(append(append(xml, `" t="b"><v>`...), c.value...), `</v></c>`...)
		default:
			xml = append(append(append(xml, `"><v>`...), c.value...), `</v></c>`...)
		}
	}
	return append(xml, `</row>`...)
}

// appendText escapes text so that Excel reads back the same characters. Those that XML cannot hold take Excel's form
// _x000D_, and so does an underscore that could be taken for the start of one. Bytes that are no UTF-8 become U+FFFD.
func appendText(xml []byte, text string) []byte {
	start := 0
	for i, r := range text {
		if '_' < r && r < utf8.RuneError || '&' < r && r < '<' {
			continue
		}
		var escape string
		switch {
		case r == '<':
			escape = "&lt;"
		case r == '>':
			escape = "&gt;"
		case r == '&':
			escape = "&amp;"
		case r < ' ' && r != '\t' && r != '\n', r == 0xFFFE, r == 0xFFFF, r == '_' && strings.HasPrefix(text[i:], "_x"):
			escape = fmt.Sprintf("_x%04X_", r)
		case r == utf8.RuneError:
			escape = string(r)
		default:
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		xml, start = append(append(xml, text[start:i]...), escape...), i+size
	}
	return append(xml, text[start:]...)
}

// fitted cuts text that a cell cannot hold, and marks the cut.
func fitted(text string) string {
	if len(text) <= excelize.TotalCellChars {
		return text
	}
	units, cut := 0, 0
	for i, r := range text {
		if units < excelize.TotalCellChars {
			cut = i
		}
		if units += utf16.RuneLen(r); units > excelize.TotalCellChars {
			return text[:cut] + "…"
		}
	}
	return text
}
