package report

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

func (l Language) ours() string        { return l.say("Our amount", "本システムの金額") }
func (l Language) postedByERP() string { return l.say("Posted by the ERP", "ERP計上額") }
func (l Language) difference() string  { return l.say("Difference", "差異") }

func (b *book) tieNotices(posted writeoff.PostedTie) (notices []cell) {
	if len(posted.Differing) > 0 {
		notices = append(notices, prose(b.say("The ERP posted some lines at other amounts. They are listed under ERP differences.",
			"ERPの計上額と異なる明細があります。「ERP差異」シートをご確認ください。")).in(warning))
	}
	if slices.ContainsFunc(b.report.Ties, func(t writeoff.Tie) bool { return !t.Difference().IsZero() }) {
		notices = append(notices, prose(b.say("The ERP's ledger does not tie to these figures. The differences are under Ledger.",
			"ERPの元帳残高と一致していません。「元帳照合」シートの差異をご確認ください。")).in(warning))
	}
	return notices
}

func (b *book) postedTable(tie writeoff.PostedTie) table[*line] {
	sums := &line{Amount: decimal.NewNullDecimal(decimal.Zero), Posted: decimal.NewNullDecimal(decimal.Zero)}
	for _, l := range tie.Differing {
		sums.Amount.Decimal, sums.Posted.Decimal = sums.Amount.Decimal.Add(l.Amount.Decimal), sums.Posted.Decimal.Add(l.Posted.Decimal)
	}
	its := func(l *line) *booking { return &l.Booking }
	return table[*line]{
		name: b.say("ERP differences", "ERP差異"), title: b.say("Lines that the ERP posted at other amounts", "ERP計上額との差異 明細"),
		note: b.say("These account for the whole difference on the summary. A duplicate or unvalued line counts as nothing on our side.",
			"総括表の差異の全額の内訳です。重複・未評価の明細は、本システムの金額を0として比較しています。"),
		leading: 3, records: tie.Differing, totals: []labelled[*line]{{b.total(), sums}},
		columns: pointed(
			through(its, b.identityColumns()...),
			through(func(l *line) *model.Scope { return &l.Scope }, b.bottlerColumn(), b.branchColumn()),
			[]column[line]{
				summed(b.ours(), func(l *line) cell { return optional(l.Amount, asAmount) }),
				summed(b.postedByERP(), func(l *line) cell { return optional(l.Posted, asAmount) }),
				summed(b.difference(), func(l *line) cell { return amount(l.PostedDifference()) }),
				shown(b.say("Status", "状態"), func(l *line) cell { return text(b.status(l.Status)) }),
				shown(b.units(), func(l *line) cell { return optional(l.Quantity, asCount) }),
				shown(b.say("Unit cost", "単価"), func(l *line) cell { return optional(l.UnitCost(), asPrice) }),
				shown(b.say("Price from", "原価取得元"), func(l *line) cell { return text(l.CostSource) }),
				shown(b.product().name, func(l *line) cell { return text(known(l.Product).Name) }),
				shown(b.product().key, func(l *line) cell { return text(l.ProductKey) }),
			},
			through(its, b.originColumns()...),
		),
	}
}

func (b *book) ledgerTable() table[writeoff.Tie] {
	type tie = writeoff.Tie
	var sums tie
	for _, t := range b.report.Ties {
		sums.ByERP, sums.Journalled, sums.Ledger = sums.ByERP.Add(t.ByERP), sums.Journalled.Add(t.Journalled), sums.Ledger.Add(t.Ledger)
	}
	return table[tie]{
		name: b.say("Ledger", "元帳照合"), title: b.say("Our figures against the ERP's ledger", "ERP元帳残高との照合"),
		note: b.say("Our figures hold adjustments. Until a month's journal is posted, the difference is the journal. A closed month keeps the balances that it was closed with, and the next month ties it again.",
			"本システムの金額は過月修正を含みます。仕訳の転記前は、仕訳額が差異となります。締め済みの月は締め時点の残高を保持し、翌月に改めて照合します。"),
		leading: 3, records: b.report.Ties, totals: []labelled[tie]{{b.total(), sums}},
		columns: []column[tie]{
			shown(b.say("Month", "対象月"), func(t *tie) cell { return month(t.Month) }),
			shown(b.say("Bottler", "ボトラー"), func(t *tie) cell { return text(b.assigned(t.Bottler)) }),
			shown(b.say("Account", "勘定科目"), func(t *tie) cell { return text(t.Account) }),
			shown(b.say("Cost centre", "原価センタ"), func(t *tie) cell { return text(t.CostCentre) }),
			summed(b.say("The ERP's own lines", "ERP計上分"), func(t *tie) cell { return amount(t.ByERP) }),
			summed(b.say("Our journal", "仕訳連携分"), func(t *tie) cell { return amount(t.Journalled) }),
			summed(b.ours(), func(t *tie) cell { return amount(t.Ours()) }),
			summed(b.say("Ledger balance", "元帳残高"), func(t *tie) cell { return amount(t.Ledger) }),
			summed(b.difference(), func(t *tie) cell { return flagged(amount(t.Difference())) }),
		},
	}
}
