package copybook

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// A picture is what a PIC clause says of a field.
type picture struct {
	class class
	// length counts the characters that the field takes as text.
	length int
	digits int
	// scale is how many digits follow the point. It is negative where P stands for zeros after the digits.
	scale  int
	signed bool
	// point and grouping are the marks that an edited number shows, or 0.
	point, grouping byte
	// symbols is an edited picture with its counts written out.
	symbols string
}

type class uint8

const (
	classText class = iota
	classDBCS
	classNational
	classNumber
	classEdited
)

// A run is a symbol of a picture with its count, as in 9(5).
type run struct {
	symbol byte
	count  int
}

var pictureSpellings = strings.NewReplacer("CR", "++", "DB", "++", "¥", "$", "￥", "$", `\`, "$", "£", "$", "€", "$")

func runsOf(text string) ([]run, error) {
	var runs []run
	for text != "" {
		r := run{text[0], 1}
		if !strings.ContainsRune("XAGN9SVPZ*+-$.,B0/E", rune(r.symbol)) {
			return nil, fmt.Errorf("%.1q is no symbol of a picture", text)
		}
		if text = text[1:]; strings.HasPrefix(text, "(") {
			count, rest, closed := strings.Cut(text[1:], ")")
			var err error
			if r.count, err = strconv.Atoi(count); err != nil || !closed || r.count < 1 || r.count > record.MaxLength {
				return nil, fmt.Errorf("a count in brackets must be from 1 to the limit of %d", record.MaxLength)
			}
			text = rest
		}
		runs = append(runs, r)
	}
	return runs, nil
}

func parsePicture(text string, decimalComma bool) (picture, error) {
	runs, err := runsOf(pictureSpellings.Replace(text))
	if err != nil {
		return picture{}, err
	}
	var p picture
	for _, r := range runs {
		if !strings.ContainsRune("SVP", rune(r.symbol)) {
			p.length += r.count
		}
	}
	var expanded strings.Builder
	for _, r := range runs {
		expanded.WriteString(strings.Repeat(string(r.symbol), min(r.count, maxDigits+1)))
	}
	symbols := expanded.String()
	// An edited number may have blanks and signs around its digits. With them or other marks between, it is a date, a
	// telephone number or the like.
	inner := strings.Trim(symbols, "B+-$,.")
	switch {
	case strings.Contains(symbols, "G"):
		p.class = classDBCS
	case strings.Contains(symbols, "N"):
		p.class = classNational
	case strings.ContainsAny(symbols, "XA/0E") || strings.ContainsAny(inner, "B+-") || strings.Count(inner, "9.9") > 1 && !strings.Contains(inner, ","):
		p.class = classText
	default:
		err = p.number(symbols, decimalComma)
	}
	return p, err
}

func (p *picture) number(symbols string, decimalComma bool) error {
	p.class, p.signed = classNumber, strings.HasPrefix(symbols, "S")
	symbols = strings.TrimPrefix(symbols, "S")
	if strings.Trim(symbols, "9VP") != "" {
		p.class, p.symbols = classEdited, symbols
		p.point, p.grouping = marks(symbols, decimalComma)
	}
	p.digits = places(symbols)
	scaling := strings.Count(symbols, "P")
	bare := strings.Replace(symbols, "V", "", 1)
	switch _, fraction, _ := strings.Cut(symbols, "V"); {
	case p.length == 0 || strings.ContainsAny(bare, "SV") || strings.Contains(strings.Trim(bare, "P"), "P"):
		return errors.New("it is not the picture of a number")
	case p.digits+scaling > maxDigits:
		return fmt.Errorf("it has more than the limit of %d digits", maxDigits)
	case scaling > 0 && strings.HasPrefix(bare, "P"):
		p.scale = scaling + p.digits
	case scaling > 0:
		p.scale = -scaling
	default:
		p.scale = placesAfterMark(fraction)
	}
	return nil
}

func places(symbols string) int {
	return strings.Count(symbols, "9") + strings.Count(symbols, "Z") + strings.Count(symbols, "*")
}

// placesAfterMark counts floating signs as the digits that they stand for, and a sign at the end as none.
func placesAfterMark(symbols string) int {
	if places(symbols) > 0 || len(symbols) == 1 {
		symbols = strings.TrimRight(symbols, "+-$B")
	}
	return len(symbols)
}

// marks tells an edited picture's decimal point from its grouping mark. Only one mark followed by three digits can be
// either.
func marks(symbols string, decimalComma bool) (point, grouping byte) {
	at := strings.LastIndexAny(symbols, ".,")
	if at < 0 {
		return 0, 0
	}
	mark, other := symbols[at], '.'+','-symbols[at]
	after := symbols[at+1:]
	switch {
	case strings.IndexByte(symbols, other) >= 0:
		return mark, other
	case strings.IndexByte(symbols, mark) < at || strings.Contains(after, "V"), placesAfterMark(after) == 3 && decimalComma == (mark == '.'):
		return 0, mark
	}
	return mark, 0
}
