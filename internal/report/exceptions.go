package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// An explanation puts something that needs a person's attention into words.
type explanation struct{ name, cause, remedy string }

// An Exception is a load, a row, or one problem of one line, in words.
type Exception struct {
	// Kind is a writeoff.Problem, "quarantined_row", or a load's status and "_load".
	Kind                string
	Name, Cause, Remedy string
	// Line is nil for a load or a quarantined row.
	Line *writeoff.Line
	Load model.LoadID
	// Place says where in File it is.
	File, Place string
	// Amount is null for what is left out of the report's figures.
	Amount decimal.NullDecimal
}

// Exceptions lists the loads, rows and lines that are left out of the figures, and then what is in them but in doubt.
func (l Language) Exceptions(r *writeoff.Report) []Exception {
	var leftOut, counted []Exception
	for _, load := range r.Unapplied {
		e := l.explainLoad(load.Status)
		leftOut = append(leftOut, Exception{
			Kind: load.Status + "_load", Name: e.name, Cause: cmp.Or(load.Cause, e.cause), Remedy: e.remedy, Load: load.Load, File: load.File,
			Place: fmt.Sprintf(l.say("whole load (%s)", "全体（%s）"), load.Feed),
		})
	}
	for _, row := range r.Quarantined {
		leftOut = append(leftOut, Exception{
			Kind: "quarantined_row", Name: l.say("Quarantined row", "エラー行"), Cause: row.Cause, Load: row.Load, File: row.File, Place: row.Place,
			Remedy: l.say("Have the row corrected at its source, and load the file again.", "連携元で該当行を修正し、ファイルを再度取り込んでください。"),
		})
	}
	for _, line := range slices.Concat(r.Lines, r.Scrapped) {
		for _, problem := range line.Problems {
			words := l.explain(problem)
			e := Exception{
				Kind: string(problem), Name: words.name, Remedy: words.remedy, Line: line, Load: line.Load, File: line.File,
				Cause: strings.ReplaceAll(words.cause, "{}", cmp.Or(subject(problem, line), l.say("(blank)", "（空欄）"))),
				Place: fmt.Sprintf(l.say("row %d", "%d行目"), line.Row), Amount: line.Counted(),
			}
			if e.Amount.Valid {
				counted = append(counted, e)
			} else {
				leftOut = append(leftOut, e)
			}
		}
	}
	return append(leftOut, counted...)
}

// subject returns the number that a problem is about, which takes the place of {} in its cause.
func subject(p writeoff.Problem, l *line) string {
	switch p {
	case writeoff.UnknownProduct, writeoff.NoCost, writeoff.NoCaseSize:
		return l.ProductKey
	case writeoff.UnknownMachine:
		return l.MachineKey
	case writeoff.UnknownRoute:
		return l.RouteKey
	case writeoff.TwinDiffers:
		return l.Twin
	}
	return l.Reverses
}

func (l Language) explain(p writeoff.Problem) explanation {
	switch p {
	case writeoff.UnknownProduct:
		return explanation{
			l.say("Unknown product", "商品未登録"),
			l.say("No product had the number {} on this date.", "商品コード {} は計上日時点の商品マスタにありません。"),
			l.say("Load a product master that has it, or correct the line at its source.", "該当商品を含む商品マスタを取り込むか、連携元で伝票を訂正してください。"),
		}
	case writeoff.NoCost:
		return explanation{
			l.say("No cost", "原価未登録"),
			l.say("Product {} has no cost on this date.", "商品 {} には計上日時点の原価がありません。"),
			l.say("Load a cost that is valid on this date, or enter one (nayose period cost).", "計上日に有効な原価を取り込むか、原価を入力（nayose period cost）してください。"),
		}
	case writeoff.NoCaseSize:
		return explanation{
			l.say("No case size", "入数未登録"),
			l.say("The line is in cases, and product {} has no case size on this date.", "ケース単位の伝票ですが、商品 {} には計上日時点の入数がありません。"),
			l.say("Load a product master that gives its units per case.", "入数を設定した商品マスタを取り込んでください。"),
		}
	case writeoff.OriginalUnvalued:
		return explanation{
			l.say("Original unvalued", "取消元が未評価"),
			l.say("It reverses line {}, which has no amount.", "取消元の伝票 {} に金額がありません。"),
			l.say("Settle the original's exception; this line then follows it.", "取消元の要確認事項を解消すると、この明細も評価されます。"),
		}
	case writeoff.TwinDiffers:
		return explanation{
			l.say("Duplicate differs", "重複伝票の内容不一致"),
			l.say("It was booked again as line {}, which counts, with another product, reason or quantity.", "計上対象の重複先伝票 {} と、商品・事由・数量のいずれかが異なります。"),
			l.say("Find out which is right. If it is this one, correct the other at its source.", "どちらが正しいかを確認し、必要であれば重複先伝票を訂正してください。"),
		}
	case writeoff.TwinNotReversed:
		return explanation{
			l.say("Reversed in one source only", "片側のみ取消"),
			l.say("It reverses line {}, a duplicate whose other booking still counts.", "重複伝票 {} の取消ですが、重複先伝票は取り消されておらず、計上されたままです。"),
			l.say("If the write-off was cancelled, reverse the other booking too.", "取消が正しい場合は、重複先伝票も取り消してください。"),
		}
	case writeoff.UnknownMachine:
		return explanation{
			l.say("Unknown machine", "自販機未登録"),
			l.say("No machine had the number {} on this date.", "自販機番号 {} は計上日時点の自販機マスタにありません。"),
			l.say("Load a machine master that has it, or correct the line at its source.", "該当自販機を含む自販機マスタを取り込むか、連携元で伝票を訂正してください。"),
		}
	case writeoff.UnknownRoute:
		return explanation{
			l.say("Unknown route", "ルート未登録"),
			l.say("No route was found for the number {} on this date.", "ルート番号 {} に該当するルートが計上日時点のマスタにありません。"),
			l.say("Load a route master that has it, or give the machine a route.", "該当ルートを含むルートマスタを取り込むか、自販機にルートを設定してください。"),
		}
	case writeoff.OriginalMissing:
		return explanation{
			l.say("Original missing", "取消元なし"),
			l.say("It reverses line {}, which no load holds, so its own date and product apply.", "取消元の伝票 {} が未取込のため、この伝票の計上日と商品で評価します。"),
			l.say("Load the file that holds the original.", "取消元の伝票を含むファイルを取り込んでください。"),
		}
	case writeoff.ReversedTwice:
		return explanation{
			l.say("Reversed twice", "二重取消"),
			l.say("Another line reverses line {} too.", "伝票 {} は別の伝票でも取り消されています。"),
			l.say("Correct the surplus reversal at its source.", "余分な取消伝票を連携元で訂正してください。"),
		}
	}
	return explanation{name: string(p)}
}

func (l Language) explainLoad(status string) explanation {
	switch status {
	case "held":
		return explanation{
			l.say("Held load", "保留中のファイル"),
			l.say("It waits for a person's decision.", "担当者の判断待ちです。"),
			l.say("Check the delivery and have it released (nayose load release), or load a corrected one.", "内容を確認して保留を解除（nayose load release）するか、訂正したファイルを取り込んでください。"),
		}
	case "refused":
		return explanation{
			l.say("Refused load", "取込エラーのファイル"),
			l.say("It failed its checks.", "取込時の検査でエラーになりました。"),
			l.say("Have the file sent again, corrected, and load it.", "訂正したファイルの再送を依頼し、取り込んでください。"),
		}
	}
	return explanation{
		l.say("Pending load", "処理待ちのファイル"),
		l.say("It has been received and is not yet applied.", "受信済ですが、まだ反映されていません。"),
		l.say("Write this report again once it is applied.", "反映後にこの報告書を再出力してください。"),
	}
}

func (b *book) exceptionTable(exceptions []Exception) table[Exception] {
	return table[Exception]{
		name: b.say("Exceptions", "要確認事項"), title: b.say("Exceptions", "要確認事項"),
		note: b.say("What is left out of the figures comes first. A line with several exceptions is listed once for each.",
			"集計対象外のものを先に記載しています。複数の事項に該当する伝票は、事項ごとに記載しています。"),
		leading: 1, records: exceptions,
		columns: slices.Concat(
			[]column[Exception]{
				shown(b.say("Exception", "区分"), func(e *Exception) cell { return text(e.Name) }),
				shown(b.say("In the figures", "集計"), func(e *Exception) cell {
					if e.Amount.Valid {
						return text(b.say("Counted", "集計済"))
					}
					return text(b.say("Left out", "対象外")).in(warning)
				}),
				shown(b.say("What happened", "内容"), func(e *Exception) cell { return prose(e.Cause) }),
				shown(b.say("What to do", "対応方法"), func(e *Exception) cell { return prose(e.Remedy) }),
			},
			through(func(e *Exception) *booking { return &cmp.Or(e.Line, &blankLine).Booking }, b.identityColumns()...),
			[]column[Exception]{
				shown(b.say("Amount", "金額"), func(e *Exception) cell { return optional(e.Amount, asAmount) }),
				shown(b.load(), func(e *Exception) cell { return serial(e.Load) }),
				shown(b.file(), func(e *Exception) cell { return text(e.File) }),
				shown(b.say("Place", "位置"), func(e *Exception) cell { return prose(e.Place) }),
			},
		),
	}
}

func joinProblems(problems []writeoff.Problem, separator string, name func(writeoff.Problem) string) string {
	names := make([]string, len(problems))
	for i, p := range problems {
		names[i] = name(p)
	}
	return strings.Join(names, separator)
}
