package report

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// A tally is what one load, or all of them, held and gave to the report.
type tally struct {
	writeoff.LoadCount
	total writeoff.Total
	// noRows marks a tally of figures alone, with no rows to count.
	noRows bool
	// isDifference marks the tally whose figures should all be zero.
	isDifference bool
}

// A control ties the loads to the summary. The two are summed apart, so a line whose load is not listed, or a row that
// is nowhere, shows as a difference.
type control struct {
	loads           []tally
	sum, difference tally
}

func (b *book) control() control {
	c := control{sum: tally{LoadCount: writeoff.LoadCount{Control: -1}}}
	for _, load := range b.report.Loads {
		t := tally{LoadCount: load, total: b.totals.Loads[load.Load]}
		c.loads = append(c.loads, t)
		c.sum.Rows += t.Rows
		c.sum.Skipped += t.Skipped
		c.sum.Quarantined += t.Quarantined
		c.sum.OtherPeriods += t.OtherPeriods
		c.sum.NoWriteOff += t.NoWriteOff
		c.sum.Superseded += t.Superseded
		c.sum.total.Add(t.total)
	}
	loads, all := c.sum.total, b.totals.All
	c.difference = tally{noRows: true, isDifference: true, total: writeoff.Total{
		Valued: loads.Valued - all.Valued, Duplicates: loads.Duplicates - all.Duplicates, Unvalued: loads.Unvalued - all.Unvalued,
		Scrapped: loads.Scrapped - all.Scrapped, Amount: loads.Amount.Sub(all.Amount), Loss: loads.Loss.Sub(all.Loss),
	}}
	return c
}

// ties reports whether every line has its load and, if the view has row counts, every load's rows are accounted for.
func (b *book) ties(c control) bool {
	d := c.difference.total
	return d.Valued == 0 && d.Duplicates == 0 && d.Unvalued == 0 && d.Scrapped == 0 &&
		(!b.whole() || !slices.ContainsFunc(c.loads, func(t tally) bool { return t.Unaccounted(t.total) != 0 }))
}

func (b *book) controlTable(c control) table[tally] {
	rows := func(heading string, n func(*tally) int64) column[tally] {
		return summed(heading, func(t *tally) cell {
			if t.noRows {
				return cell{format: asCount}
			}
			return count(n(t))
		})
	}
	figure := func(heading string, value func(*writeoff.Total) cell) column[tally] {
		return summed(heading, func(t *tally) cell {
			if t.isDifference {
				return flagged(value(&t.total))
			}
			return value(&t.total)
		})
	}
	note := b.say("Each row of a file is in exactly one of the columns between Rows and Rows unaccounted. Quarantined rows are counted whatever their period.",
		"ファイルの各行は「総行数」と「行数差異」の間のいずれか一つの列に数えられます。エラー行には他の期間の行も含みます。")
	setAside := []column[tally]{
		shown(b.say("Control count", "通知件数"), func(t *tally) cell {
			if t.Control < 0 {
				return cell{format: asCount}
			}
			return count(t.Control)
		}),
		rows(b.say("Rows", "総行数"), func(t *tally) int64 { return t.Rows }),
		rows(b.say("Skipped by rule", "規則除外"), func(t *tally) int64 { return t.Skipped }),
		rows(b.say("Quarantined", "エラー行"), func(t *tally) int64 { return t.Quarantined }),
		rows(b.say("Other periods", "期間外"), func(t *tally) int64 { return t.OtherPeriods }),
		rows(b.say("Not a write-off", "販売・補充等"), func(t *tally) int64 { return t.NoWriteOff }),
		rows(b.say("Superseded", "再送差替"), func(t *tally) int64 { return t.Superseded }),
	}
	unaccounted := rows(b.say("Rows unaccounted", "行数差異"), func(t *tally) int64 { return t.Unaccounted(t.total) })
	check := []column[tally]{summed(unaccounted.heading, func(t *tally) cell { return flagged(unaccounted.value(t)) })}
	if !b.whole() {
		note = b.say("A selection or a closed month is not all that its files hold, so only its own lines are tied to them.",
			"絞り込み・締め済の期間はファイルの一部のため、行数は表示せず、対象の明細のみを照合しています。")
		setAside, check = nil, nil
	}
	if b.report.Partial {
		note = b.say("A partial view cannot account for a file's rows, so it shows only the lines that you may see.",
			"閲覧権限の範囲のみの出力のため、ファイルの行数は表示せず、閲覧できる明細のみを照合しています。")
	}
	return table[tally]{
		name: b.controlName(), title: b.say("Control totals by load", "取込ファイル別 件数・金額照合"), note: note,
		leading: 1, records: c.loads,
		totals: []labelled[tally]{
			{b.say("Total of the loads", "取込ファイル合計"), c.sum},
			{b.say("Summary sheet", "総括表"), tally{noRows: true, total: b.totals.All}},
			{b.say("Difference", "差異"), c.difference},
		},
		columns: slices.Concat(
			[]column[tally]{
				shown(b.file(), func(t *tally) cell { return text(t.File) }),
				shown(b.load(), func(t *tally) cell { return serial(t.Load) }),
				shown(b.say("Feed", "データ種別"), func(t *tally) cell { return text(t.Feed) }),
			},
			setAside,
			[]column[tally]{
				figure(b.valuedLines(), func(t *writeoff.Total) cell { return count(t.Valued) }),
				figure(b.say("Duplicate lines", "重複件数"), func(t *writeoff.Total) cell { return count(t.Duplicates) }),
				figure(b.unvaluedLines(), func(t *writeoff.Total) cell { return count(t.Unvalued) }),
				figure(b.machinesScrapped(), func(t *writeoff.Total) cell { return count(t.Scrapped) }),
			},
			check,
			[]column[tally]{
				figure(b.stockTotal(), func(t *writeoff.Total) cell { return amount(t.Amount) }),
				figure(b.scrapLoss(), func(t *writeoff.Total) cell { return amount(t.Loss) }),
			},
		),
	}
}

func (l Language) controlName() string { return l.say("Control totals", "件数・金額照合") }
