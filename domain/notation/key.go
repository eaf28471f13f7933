package notation

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

var (
	excelExponent = regexp.MustCompile(`^-?\d([.,]\d+)?[Ee]\+\d\d?$`)
	errExponent   = errors.New("is a long number that a spreadsheet has rounded; format the column as text and save it again")
	// A spreadsheet's apostrophe for text, its thousands separators and its empty decimals.
	formattedDigits = regexp.MustCompile(`^'?(\d+|[1-9]\d{0,2}(?:[, \x{a0}\x{202f}]\d{3})+)(?:\.00?)?$`)
	dottedDigits    = regexp.MustCompile(`^[1-9]\d{0,2}(?:\.\d{3})+$`)
	// What Excel makes of 3-1 in Japanese and in English.
	keyAsDate = regexp.MustCompile(`^(?:\d\d?月\d\d?日|\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec))$`)
	hyphens   = strings.NewReplacer("−", "-", "‐", "-", "‑", "-", "–", "-")
)

// CheckText refuses text that a spreadsheet has turned into a rounded number, such as 4.59999E+12.
func CheckText(text string) error {
	if strings.IndexByte(text, '+') > 0 && excelExponent.MatchString(text) {
		return fmt.Errorf("%q %w", text, errExponent)
	}
	return nil
}

// ReadKey reads an identifier. It undoes full width, typeset hyphens and the number formats that spreadsheets put on
// digits, and refuses a key that a spreadsheet has destroyed.
func ReadKey(text string) (string, error) {
	var classes uint8
	for i := range len(text) {
		classes |= keyClasses[text[i]]
	}
	// Small letters after one or two digits and a hyphen could be a month.
	if classes&unusual == 0 && (classes&small == 0 || !strings.Contains(text[1:min(3, len(text))], "-")) {
		return text, nil
	}
	key := unformat(hyphens.Replace(norm.NFC.String(narrow(text))))
	if keyAsDate.MatchString(key) {
		return "", fmt.Errorf("%q is a key that a spreadsheet has turned into a date; format the column as text and type it again", text)
	}
	return key, CheckText(key)
}

// The classes of the bytes that may need ReadKey's attention.
const (
	unusual = 1 << iota
	small
)

var keyClasses = func() (classes [256]uint8) {
	for c := range classes {
		if c < '0' && c != '-' || c > 'z' {
			classes[c] = unusual
		} else if c >= 'a' {
			classes[c] = small
		}
	}
	return classes
}()

// unformat returns the bare digits of a formatted whole number, and any other text as it is.
func unformat(text string) string {
	m := formattedDigits.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	return strings.Join(strings.FieldsFunc(m[1], func(r rune) bool { return r < '0' || r > '9' }), "")
}

// Pad gives an all-digit key back the leading zeros of its full length. It refuses one such as 4.054.419, which may be
// that number or a key with points in it.
func Pad(key string, length int) (string, error) {
	if strings.IndexByte(key, '.') > 0 && dottedDigits.MatchString(key) {
		return "", fmt.Errorf("%q seems to have thousands separators; format the column as text and save it again or, if keys have points, leave out pad", key)
	}
	if len(key) >= length || key == "" || strings.Trim(key, "0123456789") != "" {
		return key, nil
	}
	return strings.Repeat("0", length-len(key)) + key, nil
}

// ReadFlag reads yes and no as SAP, spreadsheets and Japanese forms write them.
func ReadFlag(text string) (bool, error) {
	switch strings.ToLower(norm.NFKC.String(text)) {
	case "x", "1", "true", "t", "yes", "y", "はい", "有", "あり", "○", "〇":
		return true, nil
	case "0", "false", "f", "no", "n", "いいえ", "無", "なし", "×":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither yes nor no; map it to true or false with a value map", text)
}

// ReadCoordinates reads degrees of latitude and longitude and returns them in canonical form. Two zeros are no place.
func ReadCoordinates(latitude, longitude string) (string, error) {
	var degrees [2]float64
	for i, text := range [2]string{latitude, longitude} {
		plain, negative := cutSign(strings.Replace(narrow(text), ",", ".", 1))
		n, err := strconv.ParseFloat(plain, 64)
		if err != nil || strings.Trim(plain, ".0123456789Ee+-") != "" || n < 0 || n > float64(90*(i+1)) {
			return "", fmt.Errorf("%q is not a %s in degrees", text, [2]string{"latitude", "longitude"}[i])
		}
		if degrees[i] = n; negative && n != 0 {
			degrees[i] = -n
		}
	}
	if degrees == [2]float64{} {
		return "", nil
	}
	return strconv.FormatFloat(degrees[0], 'f', -1, 64) + "," + strconv.FormatFloat(degrees[1], 'f', -1, 64), nil
}

// narrow folds full-width letters and digits. The library allocates even for text that has none.
func narrow(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return width.Fold.String(text)
		}
	}
	return text
}
