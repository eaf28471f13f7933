package console

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/testenv"
)

var (
	japaneseLetter = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]`)
	placeholder    = regexp.MustCompile(`%(?:\[\d\])?([a-z])|\{\}`)
	// markup is tags, whole or cut where a value goes in, and the text of code.
	markup = regexp.MustCompile(`<code[^<>]*>[^<]*|<kbd>\w|^[^<]*>|<[^<>]*(>|$)|&\w+;`)
	// alike are the words that are the same in both languages.
	alike = regexp.MustCompile(`\b(Nayose|English|API|REST|GraphQL)\b|名寄せ|日本語`)
)

func literal(e ast.Expr) (text string) {
	if l, ok := e.(*ast.BasicLit); ok && l.Kind == token.STRING {
		text, _ = strconv.Unquote(l.Value)
	}
	return text
}

// TestEveryTextIsInBothLanguages reads the package, generated code included, for pairs that lack a half and for words
// that a template writes by itself.
func TestEveryTextIsInBothLanguages(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	files, pairs := token.NewFileSet(), 0
	check := func(at token.Pos, first, second ast.Expr, arguments int) {
		en := literal(first)
		ja := literal(second)
		verbs := func(text string) []string {
			return slices.Sorted(slices.Values(strings.Fields(placeholder.ReplaceAllString(strings.Join(placeholder.FindAllString(text, -1), " "), "%$1"))))
		}
		switch pairs++; {
		case en == "" || japaneseLetter.MatchString(en), !japaneseLetter.MatchString(ja) && (ja == "" || alike.ReplaceAllString(ja, "") != ""):
			t.Errorf("%s: %q and %q are not a text in English and in Japanese", files.Position(at), en, ja)
		case !slices.Equal(verbs(en), verbs(ja)), !strings.Contains(en, "{}") && len(verbs(en)) != arguments:
			t.Errorf("%s: %q and %q do not each take the %d values given", files.Position(at), en, ja, arguments)
		}
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.CompositeLit:
				if name, ok := n.Type.(*ast.Ident); ok && name.Name == "glossary" {
					for _, entry := range n.Elts {
						term := entry.(*ast.KeyValueExpr).Value.(*ast.CompositeLit)
						check(term.Pos(), term.Elts[0], term.Elts[1], 0)
					}
				}
			case *ast.CallExpr:
				name, _ := n.Fun.(*ast.Ident)
				if selector, ok := n.Fun.(*ast.SelectorExpr); ok {
					name = selector.Sel
				}
				switch {
				case name == nil:
				case name.Name == "T" || name.Name == "named":
					check(n.Pos(), n.Args[0], n.Args[1], len(n.Args)-2)
				case name.Name == "WriteString" && len(n.Args) == 3:
					// A piece with no tag in it may lie inside one.
					if text := literal(n.Args[2]); strings.ContainsAny(text, "<>") {
						if bare := alike.ReplaceAllString(markup.ReplaceAllString(text, " "), ""); strings.ContainsFunc(bare, unicode.IsLetter) {
							t.Errorf("%s: %q is in one language only", files.Position(n.Pos()), strings.TrimSpace(bare))
						}
					}
				}
			}
			return true
		})
	}
	if pairs < 500 {
		t.Errorf("only %d texts were found", pairs)
	}
}

func lacking[Word ~string](g glossary, words []Word) []Word {
	return slices.DeleteFunc(slices.Clone(words), func(word Word) bool { return g[string(word)].ja != "" })
}

func TestGlossariesHaveTheHubsWords(t *testing.T) {
	if a, b, c := lacking(causes, model.ActKinds), lacking(outcomes, reconcile.Outcomes), lacking(dimensions, writeoff.Dimensions); len(a)+len(b)+len(c) > 0 {
		t.Errorf("these have no term: %v %v %v", a, b, c)
	}
}

func TestMoneyKeepsEveryDigit(t *testing.T) {
	for _, c := range []struct {
		currency
		amount, want string
	}{
		{currency{"JPY", 0}, "0", "¥0"},
		{currency{"JPY", 0}, "-123456", "-¥123,456"},
		{currency{"JPY", 0}, "1071.8625", "¥1,071.8625"},
		{currency{"USD", 2}, "999.5", "USD\u00a0999.50"},
		{currency{"JPY", 0}, "9007199254740993", "¥9,007,199,254,740,993"},
	} {
		if got := c.money(decimal.RequireFromString(c.amount)); got != c.want {
			t.Errorf("%s is written %q, want %q", c.amount, got, c.want)
		}
	}
	if got := share(99_999, 100_000); got != "99.9%" {
		t.Errorf("all but one is %s", got)
	}
}

func TestStretchesMarkOnlyWhatDiffers(t *testing.T) {
	if got, want := stretches("区立中央図書館", "区立図書館"), []stretch{{"区立", false}, {"中央", true}, {"図書館", false}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.StringOfN(rapid.SampledFrom([]rune("ab区")), 0, 12, -1)
		read := func(text, other string) (shared int) {
			all := ""
			for _, s := range stretches(text, other) {
				if all += s.text; !s.marked {
					shared += len([]rune(s.text))
				}
			}
			if all != text {
				t.Fatalf("%q became %q", text, all)
			}
			return shared
		}
		if a, b := texts.Draw(t, "a"), texts.Draw(t, "b"); read(a, b) != read(b, a) || read(a, a) != len([]rune(a)) {
			t.Fatalf("%q and %q share unequal parts", a, b)
		}
	})
}

// Loads and revisions leap this far when a backup of a month ago is restored.
func TestAnIDBeyond32BitsIsRead(t *testing.T) {
	if id := whole[model.LoadID]("2602000001"); id != 2_602_000_001 {
		t.Errorf("it is read as %d", id)
	}
}
