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

func (l Language) prior() string    { return l.say("Prior period", "前期間") }
func (l Language) change() string   { return l.say("Change on the prior period", "前期間比増減") }
func (l Language) adjusted() string { return l.say("Adjustments to closed months", "過月修正") }
func (l Language) booked() string   { return l.say("Total with adjustments", "過月修正後合計") }

func (b *book) adjustsScrap() bool {
	return slices.ContainsFunc(b.report.Adjustments, func(a writeoff.Adjustment) bool { return a.Line().Asset != nil })
}

// Describe says what changed about an adjustment's line.
func (l Language) Describe(a *writeoff.Adjustment) string {
	var phrases []string
	for _, c := range a.Changes() {
		phrase := l.aspect(c.Aspect)
		if c.Aspect == writeoff.OfStatus {
			if c.Was, c.Now = l.status(writeoff.Status(c.Was)), l.status(writeoff.Status(c.Now)); a.Now.Twin != "" {
				c.Now += fmt.Sprintf(l.say(" of %s", "（%s）"), a.Now.Twin)
			}
		}
		if none := l.say("none", "なし"); c.Was != c.Now {
			phrase += fmt.Sprintf(l.say(" %s → %s", "：%s → %s"), cmp.Or(c.Was, none), cmp.Or(c.Now, none))
		}
		phrases = append(phrases, phrase)
	}
	return strings.Join(phrases, l.say("; ", "、"))
}

func (l Language) aspect(a writeoff.Aspect) string {
	switch a {
	case writeoff.Added:
		return l.say("arrived after the close", "締め後に追加")
	case writeoff.Removed:
		return l.say("withdrawn after the close", "締め後に削除")
	case writeoff.MovedIn:
		return l.say("moved in from elsewhere", "他所から振替")
	case writeoff.MovedOut:
		return l.say("moved elsewhere", "他所へ振替")
	}
	return l.say(string(a), map[writeoff.Aspect]string{
		writeoff.OfStatus: "状態", writeoff.OfReason: "事由", writeoff.OfBranch: "営業所", writeoff.OfRoute: "ルート", writeoff.OfMachine: "自販機",
		writeoff.OfProduct: "商品", writeoff.OfQuantity: "数量", writeoff.OfCost: "原価", writeoff.OfAmount: "金額",
	}[a])
}

func (b *book) adjustmentTable() table[writeoff.Adjustment] {
	type adjustment = writeoff.Adjustment
	its := func(a *adjustment) *line { return cmp.Or(a.Line(), &blankLine) }
	sums := func(label string, scrapped bool) labelled[adjustment] {
		var was, now decimal.Decimal
		for _, a := range b.report.Adjustments {
			if (a.Line().Asset != nil) == scrapped {
				was, now = was.Add(a.Was.Counted().Decimal), now.Add(a.Now.Counted().Decimal)
			}
		}
		return labelled[adjustment]{label, adjustment{Was: &line{Amount: decimal.NewNullDecimal(was)}, Now: &line{Amount: decimal.NewNullDecimal(now)}}}
	}
	totals := []labelled[adjustment]{sums(b.say("Stock", "在庫"), false)}
	if b.adjustsScrap() {
		totals = append(totals, sums(b.say("Machines", "自販機"), true))
	}
	return table[adjustment]{
		name: b.say("Adjustments", "過月修正"), title: b.say("Adjustments to closed months", "過月修正 明細"),
		note: b.say("Each takes back a line of a closed month as it was booked, and books it as it is now. The closed month stays as it was.",
			"締め済の月の明細を計上時の内容で取り消し、現在の内容で計上し直します。締め済の月の数値は変わりません。"),
		leading: 3, records: b.report.Adjustments, totals: totals,
		columns: slices.Concat(
			through(func(a *adjustment) *booking { return &its(a).Booking }, b.identityColumns()...),
			through(func(a *adjustment) *model.Scope { return &its(a).Scope }, b.bottlerColumn(), b.branchColumn()),
			[]column[adjustment]{
				shown(b.say("Reason", "事由"), func(a *adjustment) cell { return text(b.reason(its(a).Reason)) }),
				shown(b.say("What changed", "変更内容"), func(a *adjustment) cell { return prose(b.Describe(a)) }),
				summed(b.say("As booked", "修正前金額"), func(a *adjustment) cell { return optional(a.Was.Counted(), asAmount) }),
				summed(b.say("As it is now", "修正後金額"), func(a *adjustment) cell { return optional(a.Now.Counted(), asAmount) }),
				summed(b.say("Adjustment", "修正額"), func(a *adjustment) cell { return amount(a.Worth()) }),
				shown(b.say("Booked on", "修正計上日"), func(a *adjustment) cell { return date(a.Day) }),
				shown(b.product().name, func(a *adjustment) cell { return text(known(its(a).Product).Name) }),
				shown(b.product().id, func(a *adjustment) cell { return text(known(its(a).Product).ID) }),
				shown(b.machine().id, func(a *adjustment) cell { return text(known(its(a).Machine).ID) }),
				shown(b.route().id, func(a *adjustment) cell { return text(known(its(a).Route).ID) }),
			},
			through(func(a *adjustment) *booking { return &its(a).Booking }, b.originColumns()...),
		),
	}
}

func (b *book) closingTable() table[writeoff.Closing] {
	type closing = writeoff.Closing
	return table[closing]{
		name: b.say("Closes", "締め記録"), title: b.say("Closes", "締め記録"),
		note: b.say("A closed month's figures never change. The digest is in the audit log, with the request and its approval.",
			"締め済の月の数値は変わりません。照合値は申請・承認とともに監査ログに記録されています。"),
		leading: 2, records: b.report.Closings,
		columns: []column[closing]{
			shown(b.say("Month", "対象月"), func(c *closing) cell { return month(c.Month) }),
			shown(b.say("Bottler", "ボトラー"), func(c *closing) cell { return text(b.assigned(c.Bottler)) }),
			shown(b.say("Close", "締め番号"), func(c *closing) cell { return serial(c.ID) }),
			shown(b.say("Asked by", "申請者"), func(c *closing) cell { return text(c.AskedBy) }),
			shown(b.say("Approved by", "承認者"), func(c *closing) cell { return text(c.ApprovedBy) }),
			shown(b.say("Closed at", "締め日時"), func(c *closing) cell { return cell{value: moment(c.ClosedAt).value, format: asTime} }),
			shown(b.say("Closed in spite of", "未解決の事項"), func(c *closing) cell { return prose(b.overridden(c.Overridden)) }),
			shown(b.say("Reason", "理由"), func(c *closing) cell { return prose(c.Override) }),
			shown(b.say("Revision", "リビジョン"), func(c *closing) cell { return serial(c.Revision) }),
			shown(b.say("Digest", "照合値"), func(c *closing) cell { return text(fmt.Sprintf("%.16s", c.Digest)) }),
		},
	}
}

func month(day model.Date) cell {
	if day == 0 {
		return text("")
	}
	return text(model.MonthName(day))
}

func (l Language) overridden(blockers []writeoff.Blocker) string {
	lines := make([]string, len(blockers))
	for i, b := range blockers {
		switch b.Obstacle {
		case writeoff.MissingDelivery:
			lines[i] = l.say("Missing: ", "未着：") + b.Feed + " " + b.Day.String()
		case writeoff.UnappliedDelivery:
			lines[i] = l.say("Not applied: ", "未反映：") + b.File
		case writeoff.QuarantinedRows:
			lines[i] = strings.TrimSpace(l.say("Quarantined rows ", "エラー行 ") + b.File)
		case writeoff.UnvaluedLines:
			lines[i] = l.say("Unvalued lines", "未評価の明細")
		}
		if b.Count > 0 {
			lines[i] += fmt.Sprintf(" (%d)", b.Count)
		}
	}
	return strings.Join(lines, "\n")
}
