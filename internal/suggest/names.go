package suggest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// glossary reads pairs such as "品名=product_name".
func glossary(pairs string) map[string]string {
	words := map[string]string{}
	for pair := range strings.FieldsSeq(pairs) {
		word, english, _ := strings.Cut(pair, "=")
		words[word] = english
	}
	return words
}

var (
	japanese = glossary(`
		管理=control 番号=number 製造番号=serial シリアル=serial コード=code 名=name 名称=name 名前=name 氏名=name カナ=kana フリガナ=kana
		商品=product 製品=product 品目=item 品名=product_name 品番=product_code メーカー=maker 型式=model 型番=model 機種=model
		自販機=machine 自動販売機=machine 機番=machine_number 設置先=site 設置場所=spot 設置=installation 撤去=removal 場所=place
		住所=address 所在地=address 郵便番号=postcode 都道府県=prefecture 市区町村=city 緯度=latitude 経度=longitude 地域=region 国=country
		電話=phone 電話番号=phone メール=email メールアドレス=email 担当者=contact 担当=contact 連絡先=contact 社員=employee
		ルート=route 営業所=branch 支店=branch 店舗=shop 部門=department 部署=department 倉庫=warehouse 工場=plant 会社=company 法人=company
		顧客=customer 得意先=customer 取引先=partner 仕入先=supplier 契約=contract 伝票=slip 明細=line 行=line 注文=order 受注=order 発注=order
		日=date 日付=date 年月日=date 日時=time 時刻=time 年度=year 年=year 月=month 開始=start 終了=end 登録=registration 更新=update 適用=effective
		有効=valid 期限=expiry 賞味期限=best_before 日数=days 生年月日=birth_date 発売=release 削除=deleted フラグ=flag 区分=class 種別=kind 分類=category
		状態=status 理由=reason 備考=note 摘要=note 説明=description 数量=quantity 数=count 個数=quantity 本数=quantity 台数=count 入数=units_per_case
		単位=unit 容量=volume 重量=weight 温度帯=temperature 在庫=stock 金額=amount 額=amount 価格=price 単価=unit_price 原価=cost 売上=sales
		販売=sales 仕入=purchase 取得=acquisition 価額=cost 手数料=commission 税=tax 税込=gross 税抜=net 率=rate 通貨=currency 合計=total 旧=old 新=new`)
	sapFields = glossary(`
		MATNR=material_number MAKTX=name MTART=material_type MATKL=material_group MEINS=unit EAN11=ean VOLUM=volume VOLEH=volume_unit
		BRGEW=gross_weight NTGEW=net_weight GEWEI=weight_unit TEMPB=temperature_code MHDHB=shelf_life_days UMREZ=numerator UMREN=denominator
		LVORM=deleted LOEVM=deleted ERSDA=created_date ERDAT=created_date LAEDA=changed_date STPRS=standard_price VERPR=moving_price
		PEINH=per_quantity WAERS=currency WERKS=plant_code LGORT=storage_code BUKRS=company_code KUNNR=customer_number LIFNR=supplier_number
		NAME1=name STRAS=street ORT01=city PSTLZ=postcode LAND1=country TELF1=phone EQUNR=equipment_number SERGE=serial HERST=maker TYPBZ=model
		INBDT=start_date INVNR=inventory_number ANSWT=acquisition_cost BUDAT=posting_date DATAB=start_date DATBI=end_date MENGE=quantity
		BWART=movement_type MBLNR=document_number BELNR=document_number MJAHR=year ZEILE=line_number BEZEI=name STCEG=vat_id`)
	sapEntities = map[string]string{"matmas": "material", "debmas": "customer", "cremas": "supplier"}

	// The last word of a name says most about its values.
	identifiers = strings.Fields("id key code cd no nr num number serial jan ean gtin postcode zip phone tel fax type class kind group")
	sums        = strings.Fields("price cost amount amt sales fee balance yen")
	counts      = strings.Fields("quantity qty count volume weight days numerator denominator")

	wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)
	notWord   = regexp.MustCompile(`[^a-z0-9]+`)
)

// maxName leaves room for a suffix within the 63 bytes of a name.
const maxName = 56

// snake returns what can be said of text in lower-case English words joined by underscores.
func snake(text string) string {
	var english strings.Builder
	for text = norm.NFKC.String(text); text != ""; {
		_, size := utf8.DecodeRuneInString(text)
		word := strings.Map(func(r rune) rune {
			if unicode.IsMark(r) {
				return -1
			}
			return r
		}, norm.NFD.String(text[:size]))
		for end := min(len(text), len("メールアドレス")); size > 1 && end > 0; end-- {
			if known := japanese[text[:end]]; known != "" {
				word, size = "_"+known+"_", end
				break
			}
		}
		english.WriteString(word)
		text = text[size:]
	}
	name := notWord.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(english.String(), "${1}_$2")), "_")
	return strings.Trim(name[:min(len(name), maxName)], "_")
}

// english returns the words for a column's own field.
func (c *column) english() string {
	return cmp.Or(sapFields[c.field], snake(strings.ReplaceAll(c.field, "[1]", "")))
}

func namedLike(c *column, endings []string) bool {
	name := c.english()
	return slices.Contains(endings, name[strings.LastIndexByte(name, '_')+1:])
}

// commonPrefix returns the first word of all the columns' names, as in VM-NO and VM-SITE, if they share it.
func commonPrefix(columns []*column) string {
	first, _, _ := strings.Cut(columns[0].english(), "_")
	if len(columns) < 2 || slices.ContainsFunc(columns, func(c *column) bool { return !strings.HasPrefix(c.english(), first+"_") }) {
		return ""
	}
	return first + "_"
}

// qualifier returns the keys in an IDoc field's path.
func (c *column) qualifier() (keys string) {
	for _, part := range strings.Split(c.segment, "[")[1:] {
		key, _, _ := strings.Cut(part, "]")
		keys += "_" + key
	}
	return keys
}

// freshName makes words a name that is not yet taken. Blank words, or ones that start with a digit, follow kind.
func freshName(words, kind string, taken func(string) bool) string {
	if words == "" || words[0] < 'a' {
		words = snake(kind + " " + words)
	}
	name := words
	for n := 2; taken(name); n++ {
		name = words + "_" + strconv.Itoa(n)
	}
	return name
}
