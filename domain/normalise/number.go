package normalise

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func isDigit(r rune) bool {
	return '0' <= r && r <= '9'
}

// countDigits returns how many digits s begins with.
func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(rune(s[n])) {
		n++
	}
	return n
}

// cutNumber reads the number that s begins with, in digits or kanji (二十三 or 二三), and returns it in digits
// without leading zeros. The number is empty if there is none.
func cutNumber(s string) (number, rest string) {
	if n := countDigits(s); n > 0 {
		zeros := n - 1 - len(strings.TrimLeft(s[:n-1], "0"))
		return s[zeros:n], s[n:]
	}
	const largest = 99999
	total, digits, lastUnit := 0, 0, largest
	for rest = s; total+digits <= largest; {
		r, size := utf8.DecodeRuneInString(rest)
		value := numeral(r)
		if value < 0 || value >= lastUnit {
			break
		}
		if value < 10 {
			digits = digits*10 + value
		} else {
			total, digits, lastUnit = total+max(digits, 1)*value, 0, value
		}
		rest = rest[size:]
	}
	if len(rest) == len(s) {
		return "", s
	}
	return strconv.Itoa(total + digits), rest
}

// cutRun cuts off the first character of s or, if that is a digit or 〇, all of its run. A number read from further
// within such a run ends at the same place, so trying each would only take quadratic time.
func cutRun(s string) (run, rest string) {
	n := countDigits(s)
	if n == 0 && strings.HasPrefix(s, "〇") {
		n = len(s) - len(strings.TrimLeft(s, "〇"))
	}
	if n == 0 {
		_, n = utf8.DecodeRuneInString(s)
	}
	return s[:n], s[n:]
}

// numeral returns the value of a kanji numeral, or -1.
func numeral(r rune) int {
	switch r {
	case '〇':
		return 0
	case '一':
		return 1
	case '二':
		return 2
	case '三':
		return 3
	case '四':
		return 4
	case '五':
		return 5
	case '六':
		return 6
	case '七':
		return 7
	case '八':
		return 8
	case '九':
		return 9
	case '十':
		return 10
	case '百':
		return 100
	case '千':
		return 1000
	}
	return -1
}
