package writeoff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

var stock = &model.MovementType{Kinds: []*model.Kind{
	{Name: "sale"}, {Name: "loss", Effect: model.Loss}, {Name: "gain", Effect: model.Gain},
	{Name: "undo", Effect: model.Reversal}, {Name: "unloss", Effect: model.Reversal, Of: "loss"}, {Name: "ungain", Effect: model.Reversal, Of: "gain"},
}}

// priced has one product, "p", at 2.5 a unit before March and 100 for 3 from then, in cases of no known size.
type priced struct{}

func (priced) Place(_, _ model.Reference, _ model.Date) (*writeoff.Party, *writeoff.Party, model.Scope) {
	return nil, &writeoff.Party{}, model.Scope{}
}

func (priced) Product(key model.Reference, _ string, day model.Date) *writeoff.Terms {
	switch {
	case key.Key != "p":
		return nil
	case day < 20260301:
		return &writeoff.Terms{Party: &writeoff.Party{ID: "p"}, Cost: decimal.New(25, -1), Per: decimal.New(1, 0)}
	}
	return &writeoff.Terms{Party: &writeoff.Party{ID: "p"}, Cost: decimal.New(100, 0), Per: decimal.New(3, 0)}
}

// entry reads "ID KIND QUANTITY", then any of february, cases, unknown, newer, reverses=ID and twin=ID.
func entry(line string) *writeoff.Entry {
	words := strings.Fields(line)
	e := &writeoff.Entry{ID: model.Reference{Key: words[0]}, Kind: stock.Kind(words[1]), Quantity: decimal.RequireFromString(words[2]), Date: 20260310}
	e.Product.Key = "p"
	for _, word := range words[3:] {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "february":
			e.Date = 20260210
		case "cases":
			e.InCases = true
		case "unknown":
			e.Product.Key = "?"
		case "newer":
			e.Recency = 1
		case "reverses":
			e.Reverses.Key = value
		case "twin":
			e.Twin.Key = value
		}
	}
	return e
}

func TestValuation(t *testing.T) {
	for name, c := range map[string]struct{ lines, want string }{
		"one rounding":               {"a loss 2", "a loss 2 67 valued []"},
		"halves go away from zero":   {"a loss 1 february; b gain 1 february; c undo 1 reverses=a; d undo 1 reverses=b", "c loss -1 -3 valued []; d gain 1 3 valued []"},
		"no float could hold this":   {"a loss 270215977642229.79", "a loss 270215977642229.79 9007199254740993 valued []"},
		"reversals that name none":   {"a unloss 3; b ungain 3", "a loss -3 -100 valued []; b gain 3 100 valued []"},
		"a reversal is whole":        {"a loss 3 february; b undo 1 reverses=a unknown", "b loss -3 -8 valued []"},
		"zeros in an ID":             {"007 loss 3 february; b undo 3 reverses=7", "b loss -3 -8 valued []"},
		"a reversal reversed":        {"a loss 3 february; b undo 3 reverses=a february; c undo 3 reverses=b", "c loss 3 8 valued []"},
		"reversed twice":             {"a loss 3 february; b undo 3 reverses=a february; c undo 3 reverses=a", "c loss -3 -8 valued [reversed_twice]"},
		"a circle of reversals":      {"a undo 3 reverses=b; b undo 3 reverses=a february", "a undo 3 8 valued []"},
		"a sale reversed":            {"a sale 3; b undo 3 reverses=a", ""},
		"an unvalued line reversed":  {"a loss 3 unknown february; b undo 3 reverses=a", "b loss -3 - unvalued [original_unvalued]"},
		"cases of no size":           {"a loss 1 cases", "a loss - - unvalued [no_case_size]"},
		"twins":                      {"h loss 3 unknown; s loss 3 twin=h", "h loss 3 - duplicate []; s loss 3 100 valued []"},
		"a twin that is no loss":     {"h loss 3; s sale 3 twin=h", "h loss 3 - duplicate [twin_differs]"},
		"both twins reversed":        {"h loss 3 february; s loss 3 twin=h february; i undo 3 reverses=h; t unloss 3 reverses=s", "i loss -3 - duplicate []; t loss -3 -8 valued []"},
		"only the duplicate is":      {"h loss 3 february; s loss 3 twin=h february; i undo 3 reverses=h", "i loss -3 - duplicate [twin_not_reversed]"},
		"a newer issue of a line":    {"a loss 6 newer; a loss 3", "a loss 6 200 valued []"},
		"one ID on two days":         {"a loss 3; a loss 6 newer february; b undo 1 reverses=a", "a loss 3 100 valued []; b loss -3 -100 valued []"},
		"a twin of one of the two":   {"h loss 3; h loss 6 february; s loss 6 twin=h february", "h loss 3 100 valued []"},
		"a twin that was superseded": {"h loss 3; s loss 3 twin=h february; s loss 3 newer february", "h loss 3 100 valued []"},
	} {
		book := writeoff.NewBook()
		for line := range strings.SplitSeq(c.lines, ";") {
			book.Add(entry(line))
		}
		show := func(n decimal.NullDecimal) string {
			if !n.Valid {
				return "-"
			}
			return n.Decimal.String()
		}
		var got []string
		valuer := writeoff.NewValuer(book, stock, priced{}, 0)
		for _, e := range book.WriteOffs(model.Period{From: 20260301, To: 20260331}) {
			if line, isWriteOff := valuer.Line(e); isWriteOff {
				got = append(got, fmt.Sprintf("%s %s %s %s %s %v", line.LineID, line.Reason, show(line.Quantity), show(line.Amount), line.Status, line.Problems))
			}
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestManyReversalsOfOneLineAreValuedQuickly(t *testing.T) {
	book := writeoff.NewBook()
	book.Add(entry("a loss 3 february"))
	for i := range 60_000 {
		book.Add(entry(fmt.Sprintf("r%d undo 3 reverses=a", i)))
	}
	began, valuer := time.Now(), writeoff.NewValuer(book, stock, priced{}, 0)
	for _, e := range book.WriteOffs(model.Period{From: 20260301, To: 20260331}) {
		if line, _ := valuer.Line(e); !slices.Contains(line.Problems, writeoff.ReversedTwice) || time.Since(began) > 5*time.Second {
			t.Fatalf("%s has %v after %s", line.LineID, line.Problems, time.Since(began))
		}
	}
}
