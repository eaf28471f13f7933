package normalise

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Code keeps the letters and digits of Text, in upper case.
func Code(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return drop
	}, fold(s))
}

// Serial is Code with O read as zero. What people type when they have no serial gives no value.
func Serial(s string) string {
	s = Code(s)
	switch s {
	case "UNKNOWN", "UNK", "NA", "NONE", "NULL", "NIL", "TBD", "TBA", "NOSERIAL", "DUMMY",
		"不明", "不詳", "なし", "ナシ", "無", "無し", "フメイ", "未定", "未確認", "未登録", "確認中", "判読不能", "該当なし":
		return ""
	}
	s = strings.ReplaceAll(s, "O", "0")
	if only(s, "0") || only(s, "X") || len(s) > 3 && only(s, "9") {
		return ""
	}
	return s
}

// Sorted puts the characters in order, so that values which differ only by a swap are equal.
func Sorted(s string) string {
	runes := []rune(s)
	slices.Sort(runes)
	return string(runes)
}

// Key folds widths and trims. A value of digits alone loses its leading zeros, so zero is no value.
// Case and punctuation stay, because a system may tell its keys apart by them.
func Key(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		s = width.Fold.String(s)
	}
	s = strings.TrimSpace(s)
	if countDigits(s) == len(s) {
		return strings.TrimLeft(s, "0")
	}
	return s
}

func only(s, character string) bool {
	return strings.TrimLeft(s, character) == ""
}
