package compare

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/testenv"
)

func valueOf(kind Kind, text string) Value {
	m := Lookup(kind)
	text = m.Clean(text, false)
	return Value{text, m.AppendTerms(nil, text, &Rarity{unlisted: 10 * Eighths})}
}

func TestClean(t *testing.T) {
	for _, c := range [][3]string{
		{"code", "(312) 555-01oo", "3125550100"}, {"code", "02134.0", "2134"}, {"code", "UNKNOWN", ""},
		{"name", "José  O'Neil-Müller", "JOSE ONEIL MULLER"}, {"name", "n/a", ""},
		{"text", "Yamaha RX-V363, 5.1 day/care", "YAMAHA RXV363 5.1 DAY CARE"}, {"text", "ｺｰﾋｰ 髙橋", "コヒ 高橋"},
		{"models", "Sony KDL-40Z4100/B 40in 500ml 1920 961464 49th", "40IN 961464 KDL40Z4100B"},
		{"quantities", "0.5 L x 24本, 500ml", "24PK 500ML"}, {"quantities", "緑茶２Ｌ", "2000ML"},
		{"number", "$1,299.50", "1299.5"}, {"date", "令和8年3月1日", "20260301"}, {"date", "1852-19-30", "18521930"},
		{"coordinates", "0.0,0.0", ""}, {"coordinates", "95.1,3.2", ""},
	} {
		if got := valueOf(Kind(c[0]), c[1]).Text; got != c[2] {
			t.Errorf("%s %q is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

// Each row holds a value and then others, each less like it than the one before.
func TestRanking(t *testing.T) {
	for kind, row := range map[Kind][]string{
		Code:        {"KD1234567", "kd-1234567", "KD1534267", "1234567", "KD1234568", "KD1234599", "KD1239999", "SV9876543"},
		Name:        {"catherine", "Catherine", "cathreine", "cath", "bob"},
		Text:        {"blue note jazz club", "Blue Note Jazz-Club", "bluenote jazz club", "jazz cafe", "pizza"},
		Models:      {"tv LN46A750", "LN46-A750", "LN46A750 1080p", "LN46A750B", "LN46A650", "XR5000"},
		Number:      {"100", "100.0", "101", "130", "900", "-100"},
		Date:        {"2020-03-04", "4 Mar 2020", "2020-04-03", "2020-03-27", "2020-11-27", "2021-03-05", "1987-12-25"},
		Coordinates: {"35.68,139.76", "35.68,139.76", "35.6801,139.76", "35.69,139.76", "35.44,139.64", "-33.8,151.2"},
	} {
		before := Same + 1
		for i, text := range row[1:] {
			got := Lookup(kind).Compare(valueOf(kind, row[0]), valueOf(kind, text))
			if got >= before || got < 0 || i == 0 && got != Same {
				t.Errorf("%s: %q is %d like %q, after %d", kind, text, got, row[0], before)
			}
			before = got
		}
	}
}

func TestRareWordsCountMost(t *testing.T) {
	rarity, err := Summarise(map[string]int{"CAFE": 400, "ZEBRA": 2}, 1000, 1).Compile()
	if err != nil {
		t.Fatal(err)
	}
	m := Lookup(Prose)
	value := func(text string) Value { return Value{text, m.AppendTerms(nil, text, &rarity)} }
	if rare, common := m.Compare(value("ZEBRA CAFE"), value("ZEBRA")), m.Compare(value("ZEBRA CAFE"), value("CAFE")); rare < 900 || common > 200 {
		t.Errorf("the rare word gives %d and the common one %d", rare, common)
	}
}

func TestFrequenciesAreBounded(t *testing.T) {
	counts := map[string]int{}
	for i := range 3 * MaxListed {
		counts[fmt.Sprint(i)] = 3 + i
	}
	if f := Summarise(counts, 1e6, 1); len(f.Counts) != MaxListed || f.Counts["0"] != 0 {
		t.Errorf("%d are listed", len(f.Counts))
	}
}

func TestAnyTextComparesSymmetricallyAndInRange(t *testing.T) {
	testenv.Seed()
	pieces := []string{"a", "AB12", "1", "0", ".", ",", "-", " ", "ml", "é", "東", "ー", "NaN", "1e999", "2020-01-02", "35.1,139.2", strings.Repeat("長1", 700)}
	text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(s []string) string { return strings.Join(s, "") }))
	for _, kind := range Kinds() {
		rapid.Check(t, func(t *rapid.T) {
			m, a, b := Lookup(kind), valueOf(kind, text.Draw(t, "a")), valueOf(kind, text.Draw(t, "b"))
			if got := m.Compare(a, b); got != m.Compare(b, a) || got < Missing || got > Same {
				t.Fatalf("%s gives %d one way and %d the other", kind, got, m.Compare(b, a))
			}
			if m.HasParts() && len(m.AppendParts(nil, a, &Rarity{})) > mostModels {
				t.Fatalf("%q has too many parts", a.Text)
			}
		})
	}
}

func TestInfer(t *testing.T) {
	for values, want := range map[string]string{
		"n/a|":                          "[]",
		"19080409|2020/3/1":             "[{date []}]",
		"49|159.95|$1,200":              "[{number []}]",
		"60619|02134":                   "[{code []}]",
		"nw8 7hg|404/355-5993|SV-98822": "[{code []}]",
		"35.6,139.7":                    "[{coordinates []}]",
		"rosa|alexander":                "[{name []}]",
		"1020 W Bryn Mawr Ave":          "[{text []} {quantities []}]",
		"Canon lens 6473A003":           "[{text []} {models []}]",
		"港区赤坂９丁目７番２号":                   "[{text [address]}]",
		"株式会社光製作所":                      "[{text [company]}]",
		"ふじこうさんかぶしきがいしゃ|ネオスカブシキガイシャ": "[{text [kana company]}]",
		"4階ロビー|１Ｆ西側":                "[{text [spot]}]",
		strings.Repeat("word ", 30): "[{prose []}]",
	} {
		if got := fmt.Sprint(Infer(strings.Split(values, "|"))); got != want {
			t.Errorf("%s gives %s, want %s", values, got, want)
		}
	}
}
