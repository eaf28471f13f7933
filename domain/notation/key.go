package notation

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

var (
	excelExponent = regexp.MustCompile(`^-?\d([.,]\d+)?[Ee]\+\d\d?$`)
	errExponent   = errors.New("is a long number that a spreadsheet has rounded; format the column as text and save it again")
	formattedKey  = regexp.MustCompile(`^(?:'\d+|\d+\.0|[1-9]\d{0,2}(?:,\d{3})+)$`)
	keyFormatting = strings.NewReplacer("'", "", ".0", "", ",", "")
)

// CheckText refuses text that a spreadsheet has turned into a rounded number, such as 4.59999E+12.
func CheckText(text string) error {
	if strings.IndexByte(text, '+') > 0 && excelExponent.MatchString(text) {
		return fmt.Errorf("%q %w", text, errExponent)
	}
	return nil
}

// ReadKey reads an identifier. It undoes full width and the number formats that spreadsheets put on digits.
func ReadKey(text string) (string, error) {
	for i := range len(text) {
		if c := text[i]; c < '0' && c != '-' || c > 'z' {
			text = width.Fold.String(text)
			if formattedKey.MatchString(text) {
				return keyFormatting.Replace(text), nil
			}
			return text, CheckText(text)
		}
	}
	return text, nil
}

// Pad gives an all-digit key back the leading zeros of its full length.
func Pad(key string, length int) string {
	if len(key) >= length {
		return key
	}
	if _, ok := digits(key); !ok {
		return key
	}
	return strings.Repeat("0", length-len(key)) + key
}

// ReadFlag reads yes and no as SAP, spreadsheets and Japanese forms write them.
func ReadFlag(text string) (bool, error) {
	switch strings.ToLower(width.Fold.String(text)) {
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
		plain, negative := cutSign(strings.Replace(width.Fold.String(text), ",", ".", 1))
		n, err := strconv.ParseFloat(plain, 64)
		if err != nil || !(n >= 0 && n <= float64(90*(i+1))) {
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
