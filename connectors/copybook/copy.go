package copybook

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
)

// A loader reads a copybook and the members that it copies.
type loader struct {
	read connectors.ReadFile
	// size counts the bytes of source so far, with what REPLACING added.
	size int
}

// load returns the tokens of a copybook, with each COPY expanded. Nothing in a copybook says which margins it has, so
// the first under which it parses apply.
func load(file string, read connectors.ReadFile) ([]token, error) {
	text, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("reading the copybook: %w", err)
	}
	var furthest *layoutError
	var unended []token
	for m := cardMargins; m <= noMargins; m++ {
		tokens, failure := (&loader{read: read}).expand(newToken("", file, 1), text, m, 0)
		if failure == nil {
			_, failure = parse(file, tokens)
		}
		switch {
		case failure != nil:
			if furthest == nil || failure.at.line > furthest.at.line || failure.at.line == furthest.at.line && furthest.cause == outsideMargins {
				furthest = failure
			}
		case tokens[len(tokens)-1].text == ".":
			return tokens, nil
		case unended == nil:
			// The period may be missing, or lie with the last clause past column 72.
			unended = tokens
		}
	}
	if unended != nil {
		return unended, nil
	}
	return nil, furthest
}

func (l *loader) spend(at token, size int) *layoutError {
	if l.size += size; l.size > maxSource {
		return at.errorf("the copybook is larger than the limit of %d bytes; is it a copybook?", maxSource)
	}
	return nil
}

func (l *loader) expand(start token, text []byte, m margins, depth int) ([]token, *layoutError) {
	if err := l.spend(start, len(text)); err != nil {
		return nil, err
	}
	rest, err := tokenise(start.file, text, m)
	if err != nil {
		return nil, err
	}
	var tokens []token
	for c := (cursor{tokens: rest}); !c.done(); {
		t := c.next()
		// An item may be named COPY.
		if t.word != "COPY" || len(tokens) > 0 && isNumber(tokens[len(tokens)-1].text) {
			tokens = append(tokens, t)
			continue
		}
		if depth == maxCopyDepth {
			return nil, t.errorf("COPY is nested more than %d deep; does a member copy itself?", maxCopyDepth)
		}
		copied, err := l.copy(&c, m, depth+1)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, copied...)
	}
	return tokens, nil
}

var memberName = regexp.MustCompile(`^[\pL\d_@#$][\pL\d_@#$.-]*$`)

func (l *loader) copy(c *cursor, m margins, depth int) ([]token, *layoutError) {
	at := c.next()
	member := strings.Trim(at.text, `"'`)
	if !memberName.MatchString(member) {
		return nil, at.errorf("COPY needs the name of a file beside the copybook, not %q", member)
	}
	if c.accept("OF", "IN") {
		c.next()
	}
	c.accept("SUPPRESS")
	var changes []replacement
	for replacing := c.accept("REPLACING"); replacing && !c.done() && c.peek().text != "."; {
		r := replacement{leading: c.accept("LEADING"), trailing: c.accept("TRAILING"), from: c.operand()}
		if len(r.from) == 0 || !c.accept("BY") {
			return nil, at.errorf("REPLACING needs a text, BY and another text")
		}
		r.to = c.operand()
		changes = append(changes, r)
	}
	c.accept(".")
	for _, extension := range []string{filepath.Ext(at.file), "", ".cpy", ".CPY", ".cbl", ".cob"} {
		file := filepath.Join(filepath.Dir(at.file), member+extension)
		if text, err := l.read(file); err == nil {
			tokens, err := l.expand(newToken("", file, 1), text, m, depth)
			if err != nil {
				return nil, err
			}
			return l.replace(tokens, changes)
		}
	}
	return nil, at.errorf("cannot read the member %s; put %[1]s.cpy beside the copybook", member)
}

// operand reads one word, or the words between "==" and "==".
func (c *cursor) operand() []token {
	if !c.accept("==") {
		return []token{c.next()}
	}
	var words []token
	for !c.done() && !c.accept("==") {
		words = append(words, c.next())
	}
	return words
}

type replacement struct {
	from, to          []token
	leading, trailing bool
}

// apply returns what stands for the first tokens, and how many they are.
func (r replacement) apply(tokens []token) ([]token, int) {
	t, from := tokens[0], r.from[0].word
	if tag := strings.ContainsAny(from[:min(1, len(from))], ":("); len(r.from) == 1 && len(r.to) <= 1 && (tag || r.leading || r.trailing) {
		at := strings.Index(t.word, from)
		if r.trailing {
			at = strings.LastIndex(t.word, from)
		}
		if at < 0 || len(t.word) != len(t.text) || r.leading && at > 0 || r.trailing && at+len(from) < len(t.word) {
			return nil, 0
		}
		to := ""
		if len(r.to) == 1 {
			to = r.to[0].text
		}
		if text := t.text[:at] + to + t.text[at+len(from):]; text != "" {
			return []token{newToken(text, t.file, t.line)}, 1
		}
		return nil, 1
	}
	if slices.EqualFunc(r.from, tokens[:min(len(r.from), len(tokens))], func(a, b token) bool { return a.word == b.word }) {
		return r.to, len(r.from)
	}
	return nil, 0
}

func (l *loader) replace(tokens []token, changes []replacement) ([]token, *layoutError) {
	var out []token
	for len(tokens) > 0 {
		with, count, cost := tokens[:1], 1, 0
		for _, r := range changes {
			cost++
			if to, n := r.apply(tokens); n > 0 {
				with, count = to, n
				for _, t := range to {
					cost += len(t.text)
				}
				break
			}
		}
		if err := l.spend(tokens[0], cost); err != nil {
			return nil, err
		}
		out, tokens = append(out, with...), tokens[count:]
	}
	return out, nil
}
