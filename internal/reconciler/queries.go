package reconciler

import (
	"fmt"
	"strings"

	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// keyOf returns the key of a line of the relation x.
func keyOf(rules *reconcile.Rules) string {
	parts := make([]string, len(rules.Key))
	for i, name := range rules.Key {
		parts[i] = "CAST(x." + ledger.Column(name) + " AS VARCHAR)"
	}
	return strings.Join(parts, " || chr(31) || ")
}

// reverses returns the condition that a line of the relation x is a reversal.
func reverses(rules *reconcile.Rules) string {
	if len(rules.Reversals) == 0 {
		return "FALSE"
	}
	return "(x.kind IN " + list(rules.Reversals, ledger.Literal) + ")"
}

func list[T any](values []T, literal func(T) string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = literal(value)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// The last two bits of a digest say what kind of line it is. So two digests are of one like payment line from each side
// if the lesser is a live one's and the greater is the next number.
var lineKinds = map[reconcile.Side]int{reconcile.Live: 0, reconcile.Final: 1}

const reversalKind = 3

func isLive(digest int64) bool { return digest%4 == 0 }

// digestQuery gives each line the hash h of its key, the digest d of its key and all that must be equal, and
// each number that need only be near.
func (s *survey) digestQuery(lines *ledger.Lines, side reconcile.Side) string {
	var exact []string
	var near string
	for i, f := range s.Rules.Fields {
		switch column := ledger.Column(f.Name); {
		case f.Tolerance == 0:
			exact = append(exact, column)
		case f.Numeric():
			exact, near = append(exact, column+" IS NULL"), fmt.Sprintf("%s, coalesce(%s, 0) AS n%d", near, ledger.Units(column, f.Places()), i)
		default:
			exact, near = append(exact, column+" = ''"), fmt.Sprintf("%s, coalesce(%s, 0) AS n%d", near, ledger.Seconds(column), i)
		}
	}
	return fmt.Sprintf("SELECT h, CAST(%s %% %d AS BIGINT) * 4 + CASE WHEN %s THEN %d ELSE %d END AS d%s FROM (SELECT x.*, %s AS h FROM %s x) x",
		ledger.Hash(append([]string{"h"}, exact...)...), int64(1)<<61, reverses(s.Rules), reversalKind, lineKinds[side], near, ledger.Hash(keyOf(s.Rules)), lines.SQL)
}

// meetQuery finds the keys that two sets of lines share. The engine holds the smaller.
func (s *survey) meetQuery(a, b *ledger.Lines) string {
	if a.AtMost < b.AtMost {
		a, b = b, a
	}
	return fmt.Sprintf("SELECT h FROM (SELECT %[1]s AS h FROM %[2]s x) x WHERE h IN (SELECT %[1]s FROM %[3]s x)", ledger.Hash(keyOf(s.Rules)), a.SQL, b.SQL)
}

// lineColumns are those of gathered lines.
func (s *survey) lineColumns() string {
	columns := "payment, side, line_id, line_date, reversal"
	for i := range s.Rules.Fields {
		columns += fmt.Sprint(", f", i)
	}
	return columns
}

func (s *survey) gatherQuery(d *day, odd string) string {
	var fields string
	for i, f := range s.Rules.Fields {
		column := ledger.Column(f.Name)
		if f.Numeric() {
			column = ledger.Units(column, f.Places())
		}
		fields += fmt.Sprintf(", %s AS f%d", column, i)
	}
	var queries []string
	for i, side := range sides {
		queries = append(queries, fmt.Sprintf("SELECT %s AS payment, '%s' AS side, line_id, line_date, %s AS reversal%s FROM %s x WHERE %s IN (SELECT h FROM %s)",
			keyOf(s.Rules), side, reverses(s.Rules), fields, d.lines[i].SQL, ledger.Hash(keyOf(s.Rules)), odd))
	}
	return "SELECT * FROM " + ledger.Union(queries...) + " x"
}

// restQuery adds up by machine all of a day's lines less the gathered ones. Each final line that is left has a live one
// just like it, and the other live ones are pending.
func (s *survey) restQuery(d *day, gathered string) string {
	machine, gatheredMachine, amount := "''", "''", s.Rules.Fields[0]
	for i, f := range s.Rules.Fields {
		if f.Name == s.Rules.Machine {
			machine, gatheredMachine = ledger.Column(f.Name), fmt.Sprint("f", i)
		}
	}
	queries := []string{"SELECT " + gatheredMachine + " AS machine, side, -1 AS lines, -f0 AS amount FROM " + gathered}
	for i, side := range sides {
		queries = append(queries, fmt.Sprintf("SELECT %s, '%s', count(*), %s FROM %s x GROUP BY 1",
			machine, side, ledger.Units("sum("+ledger.Column(amount.Name)+")", amount.Places()), d.lines[i].SQL))
	}
	var sums string
	for _, side := range sides {
		for _, column := range []string{"lines", "amount"} {
			sums += fmt.Sprintf(", CAST(sum(CASE WHEN side = '%s' THEN %s ELSE 0 END) AS BIGINT) AS %[1]s_%[2]s", side, column)
		}
	}
	return "SELECT " + ledger.Canonical("machine") + " AS machine" + sums + " FROM " + ledger.Union(queries...) + " x GROUP BY 1"
}
