package sample

import "strings"

type branch struct {
	name       string
	office     int
	plant      string
	prefecture string
	cities     []string
	// lat and lon are in hundred-thousandths of a degree.
	lat, lon int
}

// Prefectures are real; cities, towns, companies and brands are invented.
var branches = []branch{
	{"品川", 101, "P110", "東京都", []string{"潮見坂区", "汐風区", "御浜区"}, 3560900, 13973000},
	{"多摩", 108, "P210", "東京都", []string{"府川市", "八重森市", "奥沢郡杉里町"}, 3569400, 13941900},
	{"横浜", 115, "P310", "神奈川県", []string{"港浜市海岸区", "港浜市山手区", "茅ヶ浦市"}, 3546400, 13957000},
	{"大宮", 122, "P410", "埼玉県", []string{"みぬま市北区", "鶴ヶ森市", "荒瀬市"}, 3590600, 13962400},
	{"船橋", 129, "P510", "千葉県", []string{"千鳥浜市", "四ツ池市", "北総郡印野町"}, 3574000, 14002000},
	{"静岡", 136, "P610", "静岡県", []string{"駿南市", "茶ノ原市", "三保里市"}, 3501000, 13835000},
	{"仙台", 143, "P710", "宮城県", []string{"杜都市青山区", "杜都市泉野区", "七ヶ浦市"}, 3826800, 14085000},
	{"郡山", 150, "P810", "福島県", []string{"安積野市", "二本杉市", "磐西郡湖北町"}, 3740000, 14036000},
	{"盛岡", 157, "P910", "岩手県", []string{"岩鷲市", "一ノ沢市", "北巻市"}, 3970200, 14115400},
}

type maker struct {
	name         string
	modelLetter  string
	serialPrefix string
}

// makers stand in the order of the host's codes 1 to 3.
var makers = []maker{{"北斗電機", "K", "KD"}, {"東洋冷機", "T", "TR"}, {"サンライズベンダー", "S", "SV"}}

type size struct {
	ml  int
	hot bool
}

var (
	modelNumbers = strings.Fields("20A 20B 25A 25H 30B 30N 36A 36H 36N 42A 42B 42H")

	townPrefixes = []string{"", "東", "西", "南", "北"}
	towns        = strings.Fields(`朝霧 若葉台 月見ヶ丘 星ヶ谷 ひばりが原 鈴掛町 柳瀬 白鷺 八雲台 三番町 六軒堀 千代見
		十文字 桜堤 梅の里 松風 竹ノ内 藤波 汐入町 高砂原 清水沢 花水木 ポートタウン 学園の森`)

	surnames = strings.Fields(`高梨 浜口 渡辺 沢村 斎木 広岡 桜庭 国枝 宮崎 青柳 秋山 石黒 岩瀬 大森 片桐 北原
		小松 篠田 杉浦 関根 立花 土屋 中条 西尾 野上 早川 福永 堀内 松岡 水野 森下 矢島`)
	trades     = strings.Fields("製作所 運輸 電機 商事 食品 印刷 工務店 精機 紙業 鉄工 ロジスティクスソリューションズ")
	facilities = strings.Fields("駐車場 公園 高等学校 総合病院 市民体育館 物流センター ショッピングモール 生涯学習コミュニティセンター")
	buildings  = strings.Fields("ビル 第2ビル 会館 グランドスクエアタワーイーストウイング")
	// With its floor, each place fits the twelve characters of the host's field.
	places = strings.Fields("ロビー 食堂 休憩室 正面玄関 通用口 階段横 更衣室前 エレベーター前")

	brands   = strings.Fields("アサツユ キラメキ ソヨカゼ ホシゾラ ヒダマリ ユキドケ コモレビ ナギサ シャッキリ デイブレイク パワーショット フォレストファーム")
	flavours = strings.Fields(`ブラック カフェラテ エスプレッソ ココア ストレートティー ミルクティー ジャスミン
		レモネード マスカット グレープフルーツ ジンジャー サイダー サイダーゼロ ウォーター`)
	sizes = []size{{185, false}, {280, false}, {350, false}, {500, false}, {600, false}, {185, true}, {280, true}, {350, true}}

	// The second byte of 表 and ソ is a backslash in CP932.
	notes = []string{"", "", "期限切れ回収", "容器破損", "ﾀﾅｵﾛｼｻｲ", "表示灯ソケット交換"}
)
