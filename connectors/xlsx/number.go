package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
)

// A numberFormat is what a cell's style says about the meaning of its number.
type numberFormat struct {
	meaning meaning
	// digits is the width to which zeros pad a whole number.
	digits int
}

type meaning uint8

const (
	quantity meaning = iota
	date
	timeOfDay
	duration
)

func (b *workbook) readStyles(part string) error {
	var styles struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := b.unmarshal(part, &styles); err != nil {
		return err
	}
	custom := map[int]numberFormat{}
	for _, format := range styles.Formats {
		custom[format.ID] = parseFormat(format.Code)
	}
	for _, cell := range styles.Cells {
		format, ok := custom[cell.Format]
		if !ok {
			format.meaning = builtInMeaning(cell.Format)
		}
		b.styles = append(b.styles, format)
	}
	return nil
}

// builtInMeaning reads the formats that depend on the language, 27 to 36 and 50 to 58, as Japanese Excel does.
func builtInMeaning(id int) meaning {
	switch {
	case id == 46:
		return duration
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return timeOfDay
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return date
	}
	return quantity
}

var (
	literals   = regexp.MustCompile(`"[^"]*"|[\\_*].|general|g/標準|am/pm|a/p|e[+-]`)
	elapsed    = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	directives = regexp.MustCompile(`\[[^\]]*\]`)
)

func parseFormat(code string) numberFormat {
	code = literals.ReplaceAllString(strings.ToLower(code), "")
	if elapsed.MatchString(code) {
		return numberFormat{meaning: duration}
	}
	code, _, _ = strings.Cut(directives.ReplaceAllString(code, ""), ";")
	switch {
	case strings.ContainsAny(code, "ydge") || strings.Contains(code, "aaa"):
		return numberFormat{meaning: date}
	case strings.ContainsAny(code, "hs"):
		return numberFormat{meaning: timeOfDay}
	case strings.Contains(code, "m"):
		return numberFormat{meaning: date}
	case strings.Trim(code, "0- ") == "":
		return numberFormat{digits: min(strings.Count(code, "0"), 255)}
	}
	return numberFormat{}
}

// precision is the number of digits that Excel keeps.
const precision = 15

// appendNumber appends a numeric cell as a number, a date or a time. A flaw says why it is none of them.
func (b *workbook) appendNumber(dst, stored []byte, format numberFormat) (out []byte, kind connectors.Kind, flaw string) {
	number, err := strconv.ParseFloat(string(stored), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return dst, connectors.Text, fmt.Sprintf("%.40q is stored as a number, but is none", stored)
	}
	if format.meaning != quantity {
		out, flaw = b.appendMoment(dst, number, format.meaning)
		return out, connectors.Text, flaw
	}
	if math.Abs(number) >= math.Pow10(precision) {
		return dst, connectors.Text, fmt.Sprintf("Excel keeps %d digits, so %.40s has lost its end; format the column as text and enter it again", precision, stored)
	}
	var scratch [32]byte
	number, _ = strconv.ParseFloat(string(strconv.AppendFloat(scratch[:0], number, 'e', precision-1, 64)), 64)
	if number < 0 {
		dst = append(dst, '-')
	}
	digits := strconv.AppendFloat(scratch[:0], math.Abs(number), 'f', -1, 64)
	for width := len(digits); width < format.digits && !bytes.Contains(digits, []byte{'.'}); width++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...), connectors.Number, ""
}

func (b *workbook) appendMoment(dst []byte, serial float64, meaning meaning) (out []byte, flaw string) {
	const day, lastSerial = 24 * 60 * 60, 2958465
	seconds := int64(math.Round(max(-1, min(serial, 2*lastSerial)) * day))
	days := int(seconds / day)
	isDate := meaning == date || meaning == timeOfDay && days > 0
	// Excel counts a 29 February 1900, which there never was, as day 60.
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case b.date1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60:
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.Unix(epoch.Unix()+seconds, 0).UTC()
	switch {
	case seconds < 0 || moment.Year() > 9999 || isDate && (days == 0 || days == 60 && !b.date1904):
		return dst, fmt.Sprintf("%s is formatted as a date or time, but is none; correct the cell or its format", strconv.FormatFloat(serial, 'g', precision, 64))
	case !isDate:
		return fmt.Appendf(dst, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), ""
	}
	return appendDate(dst, moment), ""
}

func appendDate(dst []byte, moment time.Time) []byte {
	if hour, minute, second := moment.Clock(); hour+minute+second == 0 {
		return moment.AppendFormat(dst, time.DateOnly)
	}
	return moment.AppendFormat(dst, time.DateTime)
}

// appendISODate appends a cell of the date type that strict workbooks have.
func appendISODate(dst, stored []byte) []byte {
	if moment, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(string(stored), "Z")); err == nil {
		return appendDate(dst, moment.Round(time.Second))
	}
	return append(dst, stored...)
}
