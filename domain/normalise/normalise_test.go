package normalise

import (
	"encoding/csv"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/testenv"
)

// Each row holds a result, then spellings that give it.
var cases = map[string][][]string{
	"text": {
		{"", " \t　"},
		{"ABC12", "ａｂｃ １２", "\ufeffabc\u200b12"},
		{"高崎浜辺辺沢斎斉広桜国吉", "髙﨑濱邊邉澤齋齊廣櫻國𠮷"},
		{"葛飾神社", "葛\U000E0100飾\ufa19\ufa4c"},
		{"1-2", "1−2", "１－２", "1—2", "1―2", "1‐2", "1ー2", "1ｰ2"},
		{"1~2‖鴎", "1〜2∥鷗", "1～2‖鴎"},
		{"ガス", "ｶﾞｽ", "カ゛ス", "カ\u3099ス"},
		{"茅ケ崎", "茅ヶ崎", "茅ｹ﨑"},
	},
	"code": {{"S36A", "S-36A", "s36a", "Ｓ－３６ａ", "Sー36 A"}, {"", "-", "?"}},
	"serial": {
		{"SV8157920", "SV815792O", "sv 815-7920", "ＳＶ－８１５７９２Ｏ"},
		{"", "-", "－", "0000000", "OOO-000", "UNKNOWN", "ｕｎｋｎｏｗｎ", "N/A", "none", "不明", "なし", "ﾅｼ", "xxxx", "9999999"},
		{"0012", "0012"},
	},
	"sorted": {{"0125789SV", "SV8157920", "SV1857920"}, {"あい", "いあ"}},
	"key":    {{"975934", "00975934", " ００９７５９３４　"}, {"", "0000", " "}, {"0a-1", " ０ａ－１"}},
	"kana": {
		{"フル-テイアピ-チ", "ﾌﾙ-ﾃｲｱ ﾋﾟ-ﾁ", "フルーティア・ピーチ", "ふるーてぃあ　ぴーち", "ﾌﾙｰﾃｨｱ･ﾋﾟｰﾁ"},
		{"チヤ-ジアツプ", "チャージアップ", "ﾁﾔ-ｼﾞ.ｱﾂﾌﾟ"},
		{"コ-ラ1.5L", "コーラ １．５ｌ"},
	},
	"company": {
		{"浜田製作所", "株式会社 濱田製作所", "㈱　浜田製作所", "浜田製作所（株） 様", "ｶ)浜田製作所", "浜田製作所(ｶ", "有限會社浜田製作所御中",
			"合同会社浜田製作所", "浜田製作所 Co., Ltd."},
		{"浜田本館", "浜田㈱ 本館"},
		{"浜田(アメリカ)", "浜田（アメリカ）"},
		{"", "株式会社"},
	},
	"spot": {
		{"1Fロビ-", "1F ロビー", "１階ロビー", "一階　ロビー", "１ｆﾛﾋﾞｰ"},
		{"B1F食堂", "B1 食堂", "地下1階食堂", "地下一階 食堂", "Ｂ１Ｆ食堂", "B1階食堂"},
		{"本館12F", "本館 十二階", "本館12F"},
		{"B2棟3F", "B2棟 3階"},
		{"第一食堂", "第一 食堂"},
	},
	"address": {
		{"", "-", "東京都"},
		{"新宿区北新宿1-17-4", "東京都新宿区北新宿一丁目17番4号", "〒169-0074 東京都 新宿区 北新宿 1丁目 17番地 4", "1690074新宿区北新宿１ー１７ー４",
			"新宿区北新宿一丁目十七番四号", "新宿区北新宿1の17の4", "新宿区北新宿1丁目17番地の4", "新宿区北新宿一-一七-四", "新宿区北新宿1 17 4",
			"新宿区北新宿１−１７−４　三井ビル", "新宿区北新宿1-17-4三井ビル2F", "新宿区北新宿1-17-4 101", "新宿区北新宿1-17-4 三番館",
			"新宿区北新宿1丁目17番4号101", "新宿区北新宿1-17-4-2F", "新宿区北新宿1-17-4 の木ビル", "新宿区北新宿1-17-4 ノアビル", "新宿区北新宿1-17-4 一ノ瀬ビル"},
		{"京都市中京区3条町5", "京都府京都市中京区三条町5", "京都市中京区三条町五番地"},
		{"府中市宮西町2-24", "東京都府中市宮西町2丁目24番地", "府中市宮西町2-24 3階"},
		{"八王子市千人町2-3", "八王子市千人町二丁目3"},
		{"千代田区三番町5-2", "千代田区三番町5番地2", "千代田区三番町五番二号"},
		{"港区六本木6-10-1", "港区六本木六丁目10番1号"},
		{"港区麻布十番1-2-3", "港区麻布十番一丁目2番3号", "港区麻布十番1-2-3"},
		{"中央区八丁堀2-1", "中央区八丁堀二丁目1"},
		{"堺市堺区南瓦町3-1", "大阪府堺市堺区南瓦町三丁1番"},
		{"札幌市中央区北1条西2-3", "北海道札幌市中央区北一条西二丁目3", "札幌市中央区北1条西2丁目3 山田ビル"},
		{"札幌市白石区南郷通7北2-3", "札幌市白石区南郷通七丁目北2番3号", "札幌市白石区南郷通7丁目 北2-3 山田ビル"},
		{"紫波町第3地割15", "紫波町第三地割15番地", "紫波町第3地割15 山田荘", "紫波町第3地割15山田ビル"},
		{"横手市十文字町海道下7", "秋田県横手市大字十文字町字海道下7"},
		{"柏市緑ケ丘二ノ宮1", "柏市緑が丘二の宮1", "柏市緑ヶ丘二ノ宮1", "柏市緑ガ丘二之宮1"},
		{"甲市一二三2-1", "甲市一二三二丁目1", "甲市一二三2-1"},
	},
}

func TestSpellings(t *testing.T) {
	for _, name := range Names() {
		f, _ := Lookup(name)
		if len(cases[name]) == 0 {
			t.Errorf("%s has no cases", name)
		}
		for _, row := range cases[name] {
			for _, spelling := range row[1:] {
				if got := f(spelling); got != row[0] {
					t.Errorf("%s(%q) = %q, want %q", name, spelling, got, row[0])
				}
			}
		}
	}
	if _, ok := Lookup("soundex"); ok {
		t.Error("an unknown name was found")
	}
}

func TestDifferentPlacesStayDifferent(t *testing.T) {
	seen := map[string]string{}
	for _, address := range []string{
		"北1条西2丁目3", "北1条西5丁目3", "北1条東2丁目3", "北2条西2丁目3", "北 1 条 西 9 丁目 3", "本通2丁目南1-5", "本通2丁目北1-5",
		"1番町5", "1番町6", "2番町5", "西2線15号3番地", "西2線15号4番地", "東3号北5", "東3号南5", "第3地割1", "第3地割2",
		"本町1-23", "本町12-3", "本町1-2-3", "本町123", "本町1-2-3-4", "本町1丁目甲5", "本町1丁目乙5", "第2工業団地5", "第2工業団地6",
	} {
		got := Address(address)
		if other, ok := seen[got]; ok {
			t.Errorf("%s and %s both give %s", address, other, got)
		}
		seen[got] = address
	}
}

func TestRealTowns(t *testing.T) {
	file, err := os.Open(testenv.Shared(t, "data/towns.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	chome := regexp.MustCompile(`^(.*?)([一二三四五六七八九十]+)丁目$`)
	seen := map[string]string{}
	for _, row := range rows[1:] {
		parts := chome.FindStringSubmatch(row[1] + row[2])
		town := parts[1]
		n, _ := cutNumber(parts[2])
		want := Address(row[0] + parts[0] + "3番4号")
		for _, spelling := range []string{
			town + n + "丁目3番地4",
			row[0] + town + n + "丁目3-4 三浦ビル",
			width.Widen.String(town + n + "−3−4 井上ビル"),
			strings.NewReplacer("ヶ", "ケ", "ケ", "ヶ").Replace(town) + n + "ー3ー4",
		} {
			if got := Address(spelling); got != want || !strings.HasSuffix(got, n+"-3-4") {
				t.Errorf("Address(%q) = %q, want %q", spelling, got, want)
			}
		}
		if other, ok := seen[want]; ok && other != parts[0] {
			t.Errorf("%s and %s both give %s", parts[0], other, want)
		}
		seen[want] = parts[0]
	}
}

func TestVariantsFoldInOneStep(t *testing.T) {
	for from, to := range variants {
		if to != 0 && variants[to] != 0 {
			t.Errorf("%c folds to %c, which folds again", from, to)
		}
	}
}

func TestSkippedCharactersAreNormal(t *testing.T) {
	for r := range rune(len(variants)) {
		s := "カ" + string(r)
		if !mayCompose(r) && !norm.NFKC.IsNormalString(s) {
			t.Errorf("NFKC changes %U", r)
		}
	}
}

func TestWidthNeverMatters(t *testing.T) {
	testenv.Seed()
	pieces := slices.Concat(separators, townWords, roomWords, strings.Fields("1 0 23 一 十 百 〇 B 地下 字 大 山 〒 (株) a"), []string{" "})
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		for name, f := range byName {
			if narrow, wide := f(s), f(width.Widen.String(s)); name != "sorted" && narrow != wide {
				t.Fatalf("%s(%q) = %q, but %q when wide", name, s, narrow, wide)
			}
		}
	})
}

func TestALongValueTakesNoTime(t *testing.T) {
	for _, piece := range []string{"1", " ", "〇", "一丁目あ"} {
		s := "x" + strings.Repeat(piece, 1<<19/len(piece)) + "x"
		for name, f := range byName {
			began := time.Now()
			if f(s); time.Since(began) > 3*time.Second {
				t.Fatalf("%s takes %s for a run of %q", name, time.Since(began), piece)
			}
		}
	}
}

func Benchmark(b *testing.B) {
	for _, c := range [][2]string{
		{"address", "神奈川県横浜市緑区中山４ー１９ー２５　吉田ビル"}, {"company", "㈱　濱田製作所"}, {"spot", "２Ｆ　エレベーター前"},
		{"serial", "SV8157920"}, {"key", "00975934"},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			f, _ := Lookup(c[0])
			for b.Loop() {
				f(c[1])
			}
		})
	}
}
