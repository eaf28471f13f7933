package normalise

import (
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	prefectures = strings.Fields(`東京都 神奈川県 大阪府 愛知県 埼玉県 千葉県 兵庫県 北海道 福岡県 静岡県 茨城県 広島県
		京都府 宮城県 新潟県 長野県 岐阜県 群馬県 栃木県 岡山県 福島県 三重県 熊本県 鹿児島県 沖縄県 滋賀県 山口県 愛媛県
		奈良県 長崎県 青森県 岩手県 大分県 石川県 宮崎県 山形県 富山県 秋田県 香川県 和歌山県 佐賀県 山梨県 福井県 徳島県
		高知県 島根県 鳥取県`)

	// separators follow a block number. Where one begins another, the longer stands first.
	separators = []string{"-", "丁目", "丁", "番地の", "番地ノ", "番地", "番の", "番ノ", "番", "号", "の", "ノ"}
	// gridWords follow a number that names a street or district, in digits or kanji alike: 北1条, 第三地割.
	gridWords = []string{"条", "線", "地割"}
	// townWords follow a number that belongs to a town's name.
	townWords = append([]string{"番町", "番丁", "番耕地", "号線", "区"}, gridWords...)
	// roomWords follow a number that belongs to a building.
	roomWords     = []string{"階", "F", "号室", "号棟", "号館", "番館", "棟"}
	buildingWords = []string{"ビル", "マンション", "ハイツ", "コ-ポ", "アパ-ト", "タワ-", "プラザ", "センタ-", "会館"}
)

// Address reduces a Japanese address to its municipality, town and numbers: 新宿区北新宿1-17-4. The postal code,
// prefecture, 大字, 字 and building go. Text that might be either a building or more of the address stays, because
// two places must not become one. Only the prefecture tells the two 府中市 and the two 伊達市 apart, so there the
// town has to.
func Address(s string) string {
	s, _ = cutPrefix(cutPostalCode(fold(s)), prefectures)
	out, ahead := make([]byte, 0, 128), lookout{len(s) + 1}
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if isDigit(r) || numeral(r) >= 0 && kanjiStartsBlock(s) {
			var last bool
			if out, s, last = appendBlock(out, s, &ahead); last {
				break
			}
			continue
		}
		switch {
		case strings.HasPrefix(s, "大字"):
			size = len("大字")
		case strings.HasPrefix(s, "文字"), strings.HasPrefix(s, "十字"):
			size = len("文字")
			out = append(out, s[:size]...)
		case r == '〇':
			run, _ := cutRun(s)
			out, size = append(out, run...), len(run)
		case r == ' ', r == '字':
		case r == 'が', r == 'ガ':
			out = append(out, "ケ"...)
		case r == 'の', r == '之':
			out = append(out, "ノ"...)
		default:
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	if only(string(out), "-") {
		return ""
	}
	return string(out)
}

func cutPostalCode(s string) string {
	s = skipSpaces(strings.TrimPrefix(skipSpaces(s), "〒"))
	switch n := countDigits(s); {
	case n == 7:
		return skipSpaces(s[7:])
	case n == 3 && strings.HasPrefix(s[3:], "-") && countDigits(s[4:]) == 4:
		return skipSpaces(s[8:])
	}
	return s
}

// kanjiStartsBlock tells 三丁目 and 五番二号 from 三番町, 八丁堀, 二ノ宮 and 麻布十番.
func kanjiStartsBlock(s string) bool {
	number, rest := cutNumber(s)
	if startsWith(rest, gridWords) {
		return true
	}
	written := s[:len(s)-len(rest)]
	rest, separator := cutPrefix(skipSpaces(rest), separators)
	next, after := cutNumber(skipSpaces(rest))
	switch separator {
	case "丁目":
		// No town has a hundred 丁目, nor writes 二三 for 23: such a run begins with the end of the town's name.
		return len(number) == 1 || len(number) == 2 && strings.Contains(written, "十")
	case "番地", "番地の", "番地ノ":
		return true
	case "番":
		return rest == "" || next != "" && strings.HasPrefix(after, "号")
	case "", "号":
		return false
	}
	return next != "" && (isDigit(rune(skipSpaces(rest)[0])) || endsNumber(after))
}

// endsNumber says whether kanji numerals before s are a number, unlike the 三 of 三井ビル.
func endsNumber(s string) bool {
	return s == "" || s[0] == ' ' || startsWith(s, separators)
}

// appendBlock appends the run of numbers that s begins with. It is the last if only a building can follow.
func appendBlock(out []byte, s string, ahead *lookout) (_ []byte, rest string, last bool) {
	for count := 1; ; count++ {
		var number, separator string
		number, s = cutNumber(s)
		if len(out) > 0 && isDigit(rune(out[len(out)-1])) {
			out = append(out, '-')
		}
		out = append(out, number...)
		if startsWith(skipSpaces(s), townWords) {
			return out, s, false
		}
		rest, separator = cutPrefix(skipSpaces(s), separators)
		if separator == "" {
			rest = s
		}
		gap := strings.HasPrefix(rest, " ")
		s = strings.TrimLeft(rest, " -")

		next, after := cutNumber(s)
		switch {
		case next != "" && startsWith(after, roomWords):
			return out, s, true
		case next != "" && (isDigit(rune(s[0])) || endsNumber(after)):
			if count >= 3 && separator == "" || count >= 2 && separator == "号" {
				return out, s, true
			}
		case separator == "丁目" || separator == "丁":
			return out, s, ahead.namesBuilding(s)
		default:
			return out, s, count > 1 || gap || separator == "番地" || ahead.namesBuilding(s)
		}
	}
}

// A lookout searches ever shorter ends of one address, and reads no stretch of it twice.
type lookout struct {
	// unread is the length of the end that follows the last stretch in which it found no building.
	unread int
}

// namesBuilding looks no further than the next digit, since 7丁目北2-3 山田ビル goes on before its building.
func (l *lookout) namesBuilding(s string) bool {
	if len(s) >= l.unread {
		return false
	}
	stretch := s
	if i := strings.IndexFunc(s, isDigit); i >= 0 {
		stretch = s[:i]
	}
	l.unread = len(s) - len(stretch)
	return slices.ContainsFunc(buildingWords, func(word string) bool { return strings.Contains(stretch, word) })
}
