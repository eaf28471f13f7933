package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

func (b *book) outlierTable(outliers []writeoff.Outlier) table[writeoff.Outlier] {
	type outlier = writeoff.Outlier
	kinds := map[writeoff.Dimension]string{
		writeoff.ByRoute: b.say("Route", "ルート"), writeoff.ByProduct: b.say("Product", "商品"), writeoff.ByMachine: b.say("Machine", "自販機"),
	}
	return table[outlier]{
		name: b.say("Out of line", "異常値"), title: b.say("Routes, products and machines that are out of line", "廃棄額が突出したルート・商品・自販機"),
		note: fmt.Sprintf(b.say("Each is compared with the others of its kind and bottler. Listed are those whose amount's logarithm has a modified z-score (median and MAD) above %v.",
			"同じボトラーの同種のものと比較し、金額の対数の修正Zスコア（中央値・MAD）が %v を超えるものを記載しています。"), writeoff.OutlierScore),
		leading: 2, records: outliers,
		columns: slices.Concat(
			[]column[outlier]{
				shown(b.say("Kind", "区分"), func(o *outlier) cell { return text(kinds[o.Dimension]) }),
				shown(b.say("Name", "名称"), func(o *outlier) cell { return text(known(o.Party).Name) }),
			},
			through(func(o *outlier) *model.Scope { return &o.Scope }, b.bottlerColumn()),
			[]column[outlier]{
				shown(b.say("Branch", "営業所"), func(o *outlier) cell { return text(o.Scope.Branch) }),
				shown(b.stockTotal(), func(o *outlier) cell { return amount(o.Amount) }),
				shown(b.say("Median of its peers", "比較対象の中央値"), func(o *outlier) cell { return amount(o.Median) }),
				shown(b.prior(), func(o *outlier) cell {
					return optional(decimal.NullDecimal{Decimal: o.Prior, Valid: b.report.Prior != nil}, asAmount)
				}),
				shown(b.say("Score", "スコア"), func(o *outlier) cell { return cell{value: strconv.FormatFloat(o.Score, 'f', 2, 64), format: asPrice} }),
				shown(b.say("Peers", "比較対象数"), func(o *outlier) cell { return count(int64(o.Peers)) }),
				shown(b.valuedLines(), func(o *outlier) cell { return count(o.Lines) }),
				shown(b.say("ID", "統合ID"), func(o *outlier) cell { return text(known(o.Party).ID) }),
				shown(b.say("Numbers", "各システムの番号"), func(o *outlier) cell {
					var keys []string
					for _, key := range known(o.Party).Keys {
						keys = append(keys, key.String())
					}
					return prose(strings.Join(keys, "\n"))
				}),
			},
		),
	}
}
