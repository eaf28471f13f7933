package normalise

import "strings"

// Each pair is a character and the one that it is compared as. NFKC folds the compatibility ideographs.
const (
	oldKanji = `
		亞亜 惡悪 壓圧 圍囲 爲為 醫医 壹壱 稻稲 飮飲 隱隠 營営 榮栄 衞衛 驛駅 悅悦 閱閲 圓円 緣縁 艷艶 鹽塩 奧奥 應応
		橫横 歐欧 毆殴 黃黄 溫温 穩穏 假仮 價価 畫画 會会 壞壊 懷懐 繪絵 槪概 擴拡 殼殻 覺覚 學学 嶽岳 樂楽 渴渇 勸勧
		卷巻 寬寛 歡歓 罐缶 觀観 關関 陷陥 巖巌 顏顔 歸帰 氣気 龜亀 僞偽 戲戯 犧犠 舊旧 據拠 擧挙 虛虚 峽峡 挾挟 狹狭
		鄕郷 曉暁 區区 驅駆 勳勲 薰薫 徑径 惠恵 揭掲 溪渓 經経 繼継 莖茎 螢蛍 輕軽 鷄鶏 藝芸 擊撃 缺欠 儉倹 劍剣 圈圏
		檢検 權権 獻献 硏研 縣県 險険 顯顕 驗験 嚴厳 戶戸 吳呉 娛娯 效効 廣広 恆恒 鑛鉱 號号 國国 黑黒 濟済 碎砕 齋斎
		歲歳 劑剤 櫻桜 册冊 雜雑 參参 慘惨 棧桟 產産 蠶蚕 贊賛 殘残 絲糸 齒歯 兒児 辭辞 濕湿 實実 舍舎 寫写 釋釈 壽寿
		收収 從従 澁渋 獸獣 縱縦 肅粛 處処 緖緒 敍叙 奬奨 將将 尙尚 涉渉 燒焼 稱称 證証 乘乗 剩剰 壤壌 孃嬢 條条 淨浄
		狀状 疊畳 穰穣 讓譲 釀醸 囑嘱 觸触 寢寝 愼慎 晉晋 眞真 盡尽 圖図 粹粋 醉酔 隨随 髓髄 數数 樞枢 瀨瀬 聲声 靑青
		淸清 靜静 齊斉 稅税 攝摂 竊窃 說説 絕絶 專専 戰戦 淺浅 潛潜 纖繊 踐践 錢銭 禪禅 曾曽 雙双 壯壮 搜捜 插挿 巢巣
		爭争 總総 聰聡 莊荘 裝装 騷騒 增増 臟臓 藏蔵 卽即 屬属 續続 墮堕 體体 對対 帶帯 滯滞 臺台 瀧滝 擇択 澤沢 脫脱
		單単 擔担 膽胆 團団 彈弾 斷断 癡痴 遲遅 晝昼 蟲虫 鑄鋳 廳庁 徵徴 聽聴 敕勅 鎭鎮 遞逓 鐵鉄 轉転 點点 傳伝 黨党
		盜盗 燈灯 當当 鬪闘 德徳 獨独 讀読 屆届 內内 繩縄 貳弐 惱悩 腦脳 霸覇 廢廃 拜拝 賣売 麥麦 發発 髮髪 拔抜 晚晩
		蠻蛮 祕秘 彥彦 姬姫 濱浜 甁瓶 拂払 佛仏 倂併 竝並 變変 邊辺 辨弁 瓣弁 辯弁 舖舗 步歩 穗穂 寶宝 豐豊 沒没 飜翻
		每毎 萬万 滿満 麵麺 默黙 彌弥 譯訳 藥薬 與与 豫予 餘余 譽誉 搖揺 樣様 謠謡 遙遥 瑤瑶 來来 賴頼 亂乱 覽覧 龍竜
		兩両 獵猟 綠緑 壘塁 淚涙 勵励 禮礼 隸隷 靈霊 齡齢 曆暦 歷歴 戀恋 鍊錬 爐炉 勞労 樓楼 郞郎 祿禄 錄録 灣湾 亙亘
		堯尭 槇槙 銳鋭`

	variantKanji = `
		髙高 﨑崎 嵜崎 碕崎 濵浜 邉辺 嶋島 嶌島 冨富 峯峰 舘館 桒桑 栁柳 渕淵 渊淵 惪徳 檜桧 籠篭 藪薮 鶯鴬 蘆芦 諫諌
		鰺鯵 竈竃 壺壷 礦鉱 砿鉱 濤涛 灌潅 頸頚 儘侭 埜野 杦杉 枩松 曻昇 凛凜 劔剣 釼剣 劒剣 鐡鉄 舩船 穐秋 龝秋 邨村
		冩写 靍鶴 靏鶴 﨔欅 皋皐 槗橋 甞嘗 莵菟 兔兎`

	// IBM's code pages and Windows' decode the same JIS character differently.
	twins = `
		俠侠 啞唖 嚙噛 囊嚢 塡填 屛屏 屢屡 幷并 搔掻 摑掴 攢攅 昻昂 潑溌 瀆涜 焰焔 瘦痩 禱祷 繡繍 繫繋 萊莱 蔣蒋 蟬蝉
		蠟蝋 軀躯 醬醤 醱醗 頰頬 顚顛 驒騨 鷗鴎 鹼鹸 麴麹 剝剥 〜~ ‾~ ￣~ ∥‖ ¥\ ￥\`

	// A lone voicing mark becomes the combining one, which NFKC joins to its kana.
	marks = "ヶケ ヵカ ゛\u3099 ゜\u309a ‘' ’' “\" ”\""

	dashes = "‐‑‒–—―⁃−─━﹘﹣ーｰ"
)

// variants holds zero for a character that stands for itself.
var variants [1 << 16]uint16

func init() {
	for pair := range strings.FieldsSeq(oldKanji + variantKanji + twins + " " + marks) {
		runes := []rune(pair)
		variants[runes[0]] = uint16(runes[1])
	}
	for _, r := range dashes {
		variants[r] = '-'
	}
}
