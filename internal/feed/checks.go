package feed

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Check is a rule that a load's figures must meet.
type Check struct {
	// What it is called in the cause of a load that fails it.
	Name string `yaml:"name"`
	// An expr-lang expression that must be true. It reads rows, records, skipped, quarantined, taken, usual, age_days and weekday and, for movements, days, days_before, days_after and sum_ATTRIBUTE.
	Expr string `yaml:"expr"`
	// Refuses a load that fails it, in place of holding it.
	Refuse bool `yaml:"refuse,omitempty"`
}

type check struct {
	Check
	program *vm.Program
	// reads names the figures in its expression.
	reads []string
}

const sumPrefix = "sum_"

// figuresOf returns all that a check can read, by name. Sums are exact fractions, and the rest whole numbers or text.
func (f *Feed) figuresOf(c Candidate, u usual, now time.Time) map[string]any {
	a, day := c.Account, f.dayOf(c.SourceTime)
	figures := map[string]any{
		"rows": int(a.Rows), "records": int(a.Records), "skipped": int(a.Skipped), "quarantined": len(a.Quarantined),
		"taken": int(a.Rows-a.Skipped) - len(a.Quarantined), "usual": int(u.records),
		"age_days": daysBetween(day, f.dayOf(now.Unix())), "weekday": day.In(f.zone).Weekday().String(),
	}
	if f.Type == nil {
		return figures
	}
	days := slices.Collect(maps.Keys(a.Tally.days()))
	figures["days"] = len(days)
	days = append(days, day)
	figures["days_before"], figures["days_after"] = daysBetween(slices.Min(days), day), daysBetween(day, slices.Max(days))
	for i, m := range f.values {
		if m != nil && m.attribute.Numeric() {
			total := new(big.Rat)
			if at := slices.Index(f.gating.summed, i); at >= 0 {
				total = sumAt(a.Tally.Sums, at).total()
			}
			figures[sumPrefix+m.attribute.Name] = total
		}
	}
	return figures
}

func (f *Feed) compileCheck(declared Check) (err error) {
	if declared.Name == "" {
		return errors.New("a check needs a name")
	}
	g, c, figures := &f.gating, check{Check: declared}, f.figuresOf(Candidate{Account: &Account{}}, usual{}, time.Time{})
	options := append(exactOperators(), expr.Env(figures), expr.AsBool(), expr.DisableBuiltin("now"))
	if c.program, err = expr.Compile(c.Expr, options...); err != nil {
		return model.At(fmt.Errorf("%w\nthe figures are %s", err, strings.Join(slices.Sorted(maps.Keys(figures)), ", ")), "expr")
	}
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		if ast.Find(c.program.Node(), func(node ast.Node) bool {
			identifier, is := node.(*ast.IdentifierNode)
			return is && identifier.Value == name
		}) == nil {
			continue
		}
		attribute, isSum := strings.CutPrefix(name, sumPrefix)
		if isSum && !slices.Contains(g.summed, f.Type.Attributes.Index(attribute)) {
			g.summed = append(g.summed, f.Type.Attributes.Index(attribute))
		}
		c.reads = append(c.reads, name)
		g.tallies, g.asksUsual = g.tallies || ofLines(name), g.asksUsual || name == "usual"
	}
	g.checks = append(g.checks, c)
	return nil
}

// ofLines reports whether a figure is made from movements' values.
func ofLines(figure string) bool {
	return strings.HasPrefix(figure, sumPrefix) || strings.HasPrefix(figure, "days")
}

// runChecks returns an error for each check that fails. One that reads the usual passes until there is one.
func (f *Feed) runChecks(candidate Candidate, u usual, now time.Time) (failures []error) {
	if f.gating.checks == nil {
		return nil
	}
	figures := f.figuresOf(candidate, u, now)
	for _, c := range f.gating.checks {
		if u.past == nil && slices.Contains(c.reads, "usual") {
			continue
		}
		passed, err := expr.Run(c.program, figures)
		if passed == true {
			continue
		}
		var counts, values []string
		for _, name := range c.reads {
			figure := figures[name]
			if sum, is := figure.(*big.Rat); is {
				figure = decimal(sum)
			}
			if text := fmt.Sprintf("%s is %v", name, figure); ofLines(name) {
				values = append(values, text)
			} else {
				counts = append(counts, text)
			}
		}
		cause := fmt.Sprintf("it fails the check %q (%s)", c.Name, c.Expr)
		if err != nil {
			why, _, _ := strings.Cut(err.Error(), "\n")
			cause, values = fmt.Sprintf("the check %q (%s) cannot be worked out", c.Name, c.Expr), append(values, why)
		}
		if counts != nil {
			cause += ": " + strings.Join(counts, ", ")
		}
		var failure error = Doubt{cause, strings.Join(values, ", ")}
		if c.Refuse && err == nil {
			failure = errors.New(failure.Error())
		}
		failures = append(failures, failure)
	}
	return failures
}

// exactOperators let an expression compare and combine sums, with each other and with its own numbers, unrounded.
func exactOperators() (options []expr.Option) {
	arithmetic := map[string]func(z, x, y *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo}
	for operator, do := range arithmetic {
		options = append(options, overload(operator, func(x, y *big.Rat) *big.Rat { return do(new(big.Rat), x, y) })...)
	}
	for operator, signs := range map[string][]int{"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}} {
		options = append(options, overload(operator, func(x, y *big.Rat) bool { return slices.Contains(signs, x.Cmp(y)) })...)
	}
	return options
}

func overload[Result any](operator string, do func(x, y *big.Rat) Result) []expr.Option {
	name := "exact" + operator
	return []expr.Option{expr.Operator(operator, name), expr.Function(name,
		func(operands ...any) (any, error) {
			x, err1 := exact(operands[0])
			y, err2 := exact(operands[1])
			if err := errors.Join(err1, err2); err != nil {
				return nil, err
			}
			return do(x, y), nil
		},
		new(func(*big.Rat, *big.Rat) Result), new(func(*big.Rat, int) Result), new(func(int, *big.Rat) Result),
		new(func(*big.Rat, float64) Result), new(func(float64, *big.Rat) Result),
	)}
}

// exact takes a number as it was written, so 0.1 is a tenth.
func exact(operand any) (*big.Rat, error) {
	if n, ok := new(big.Rat).SetString(fmt.Sprint(operand)); ok {
		return n, nil
	}
	return nil, fmt.Errorf("%v is not a number", operand)
}
