package report

import (
	"cmp"
	"fmt"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Language is what a workbook's labels are written in. Text from a source is never translated.
type Language string

// The languages of the workbook.
const (
	English  Language = "en"
	Japanese Language = "ja"
)

// ParseLanguage reads "en" or "ja".
func ParseLanguage(text string) (Language, error) {
	if language := Language(text); language == English || language == Japanese {
		return language, nil
	}
	return "", fmt.Errorf("the report has no language %q; use %s or %s", text, English, Japanese)
}

// say picks one wording. Taking both at once means that no label can lack a translation.
func (l Language) say(english, japanese string) string {
	if l == Japanese {
		return japanese
	}
	return english
}

// These labels appear on several sheets.

func (l Language) total() string            { return l.say("Total", "合計") }
func (l Language) stockTotal() string       { return l.say("Stock total", "廃棄・差異合計") }
func (l Language) scrapLoss() string        { return l.say("Loss on scrapped machines", "自販機除却損") }
func (l Language) units() string            { return l.say("Quantity (units)", "バラ数量") }
func (l Language) load() string             { return l.say("Load", "取込番号") }
func (l Language) file() string             { return l.say("File", "ファイル") }
func (l Language) valuedLines() string      { return l.say("Valued lines", "評価済件数") }
func (l Language) unvaluedLines() string    { return l.say("Unvalued lines", "未評価件数") }
func (l Language) machinesScrapped() string { return l.say("Machines scrapped", "除却台数") }

// assigned gives what has no bottler, branch or route a label of its own.
func (l Language) assigned(name string) string { return cmp.Or(name, l.say("Unassigned", "未割当")) }

func (l Language) bottlerColumn() column[model.Scope] {
	return shown(l.say("Bottler", "ボトラー"), func(s *model.Scope) cell { return text(l.assigned(s.Bottler)) })
}

func (l Language) branchColumn() column[model.Scope] {
	return shown(l.say("Branch", "営業所"), func(s *model.Scope) cell { return text(l.assigned(s.Branch)) })
}
