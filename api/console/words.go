package console

import (
	"net/http"

	"github.com/nayose-mdm/nayose/api/shape"
)

// A tone is the colour of a state, and a class in the style sheet.
type tone string

const (
	plain tone = "plain"
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
	busy  tone = "busy"
)

// alarming returns a tone that is quiet while there is nothing to count.
func alarming[N ~int | ~int64](n N, t tone) tone {
	if n == 0 {
		return plain
	}
	return t
}

// A term is what the console calls one of the hub's words.
type term struct {
	en, ja string
	tone   tone
}

// A glossary holds the terms for one kind of the hub's words. One that it lacks is shown as it is.
type glossary map[string]term

func (l language) word(g glossary, word string) string {
	if t, known := g[word]; known {
		return l.either(t.en, t.ja)
	}
	return word
}

var statuses = glossary{
	"pending":   {"In progress", "処理中", busy},
	"held":      {"Held", "保留", warn},
	"refused":   {"Refused", "受付不可", bad},
	"applied":   {"Applied", "反映済み", good},
	"discarded": {"Discarded", "破棄", plain},
	"undone":    {"Undone", "取消済み", plain},
}

// causes are the kinds of act, and the other causes of a revision.
var causes = glossary{
	"merge":       {"Merge", "統合", plain},
	"not_a_match": {"Not a match", "別物と判定", plain},
	"unmerge":     {"Unmerge", "統合解除", plain},
	"pin":         {"Pin", "値の固定", plain},
	"clear":       {"Clear", "値の消去", plain},
	"create":      {"Create", "新規登録", plain},
	"map_key":     {"Map a key", "コードの紐付け", plain},
	"correct":     {"Correct a row", "エラー行の修正", plain},
	"undo":        {"Undo", "操作の取消", plain},
	"load":        {"Load", "取込", plain},
	"undo_load":   {"Load undone", "取込の取消", plain},
	"redo_load":   {"Load redone", "取込の再適用", plain},
	"apply":       {"New configuration", "設定の変更", plain},
	"write_back":  {"Write-back", "連携先への出力", plain},
}

var eventKinds = glossary{
	"created": {"Created", "作成", good},
	"updated": {"Updated", "更新", busy},
	"merged":  {"Merged", "統合", busy},
	"split":   {"Split", "分割", warn},
	"retired": {"Retired", "廃止", plain},
	"removed": {"Removed", "削除", bad},
	"entered": {"Came into view", "閲覧範囲に追加", plain},
	"left":    {"Left your view", "閲覧範囲から除外", plain},
}

var steps = glossary{
	"fetch":   {"Fetch", "取得", plain},
	"receive": {"Receive", "受信", plain},
	"decrypt": {"Decrypt", "復号", plain},
	"decode":  {"Read", "読込", plain},
	"check":   {"Check", "検査", plain},
	"apply":   {"Apply", "反映", plain},
	"publish": {"Publish", "配信", plain},
	"expect":  {"Await", "到着監視", plain},
}

// headline says what kind of thing went wrong. The hub's own message, which says just what, is in English.
func (l language) headline(fault *shape.Fault) string {
	switch fault.Status {
	case http.StatusUnauthorized:
		return l.T("You are not signed in", "サインインできていません")
	case http.StatusForbidden:
		return l.T("You do not have access to this", "この操作を行う権限がありません")
	case http.StatusNotFound:
		return l.T("Not found", "見つかりません")
	case http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return l.T("Please check what you entered", "入力内容をご確認ください")
	case http.StatusConflict, http.StatusPreconditionFailed:
		return l.T("That cannot be done as things stand", "現在の状態では実行できません")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return l.T("Please try again shortly", "しばらくしてからもう一度お試しください")
	}
	return l.T("Something went wrong in the hub; its log says what", "ハブ内部でエラーが発生しました。詳細はログをご確認ください")
}
