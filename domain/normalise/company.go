package normalise

import "strings"

// legalForms works on the output of Text. Where one form begins another, the longer stands first.
var legalForms = func() *strings.Replacer {
	var pairs []string
	for form := range strings.FieldsSeq(`
		株式会社 有限会社 合同会社 合資会社 合名会社 相互会社
		一般社団法人 一般財団法人 公益社団法人 公益財団法人 社団法人 財団法人
		医療法人社団 医療法人財団 社会医療法人 医療法人 社会福祉法人 学校法人 宗教法人
		地方独立行政法人 独立行政法人 国立大学法人 公立大学法人 特定非営利活動法人 NPO法人
		カブシキガイシャ カブシキガイシヤ カブシキカイシャ カブシキカイシヤ ユウゲンガイシャ ユウゲンガイシヤ
		(株) (有) (同) (合) (資) (名) (相) (社) (財) (医) (福) (学) (宗) (独)
		(一社) (一財) (公社) (公財) (社福) (特非) (カ) (ユ) (ド)
		CO.,LTD. CO.,LTD CO.LTD. CO.LTD`) {
		pairs = append(pairs, form, "")
	}
	return strings.NewReplacer(pairs...)
}()

// Banks and hosts write a legal form with one bracket, which faces the name.
var (
	formsBefore = []string{"株)", "有)", "カ)", "ユ)", "ド)"}
	wordsAfter  = []string{"様", "御中", "(株", "(有", "(カ", "(ユ", "(ド", "K.K."}
)

// Company is Text without legal forms, wherever they stand, and without closing honorifics.
func Company(s string) string {
	s = Text(s)
	if strings.ContainsAny(s, "(.会法シ") {
		s = legalForms.Replace(s)
	}
	s, _ = cutPrefix(s, formsBefore)
	for before := ""; s != before; {
		before = s
		for _, word := range wordsAfter {
			s = strings.TrimSuffix(s, word)
		}
	}
	return s
}
