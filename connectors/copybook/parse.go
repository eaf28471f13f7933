package copybook

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An entry is what the copybook says of one item.
type entry struct {
	at    token
	level int
	// name is empty for a FILLER.
	name        string
	redefines   string
	pictureText string
	usage       usage
	// signLeading and signSeparate are set by a SIGN clause.
	signClause, signLeading, signSeparate bool
	synchronised, blankWhenZero           bool
	// occurs is the greatest number of members, or 0 where the item is no array.
	occurs int
	// dependingOn is the counter's name with its qualifiers, outermost first.
	dependingOn []string
	entries     []*entry
}

type usage uint8

const (
	usageUnstated usage = iota
	usageDisplay
	usageDBCS
	usageNational
	usagePacked
	usagePackedUnsigned
	usageBinary
	usageNative
	usageLittle
	usageLeast
	usageFloat
	usageDouble
)

var usages = map[string]usage{
	"DISPLAY": usageDisplay, "DISPLAY-1": usageDBCS, "NATIONAL": usageNational,
	"COMP-3": usagePacked, "PACKED-DECIMAL": usagePacked, "COMP-6": usagePackedUnsigned, "COMP-3U": usagePackedUnsigned,
	"COMP": usageBinary, "COMP-0": usageBinary, "COMP-4": usageBinary, "BINARY": usageBinary,
	"COMP-5": usageNative, "COMP-9": usageLittle, "COMP-X": usageLeast,
	"COMP-1": usageFloat, "FLOAT-SHORT": usageFloat, "COMP-2": usageDouble, "FLOAT-LONG": usageDouble,
}

// nativePictures stand for the usages that are binary numbers of a set size.
var nativePictures = map[string]string{
	"INDEX": "S9(9)", "POINTER": "9(9)", "FUNCTION-POINTER": "9(9)", "PROCEDURE-POINTER": "9(18)",
	"BINARY-SHORT": "S9(4)", "BINARY-LONG": "S9(9)", "BINARY-DOUBLE": "S9(18)",
}

var (
	// noiseWords change no offset and take no operand.
	noiseWords = strings.Fields(`USAGE IS ARE SIGN CHARACTER JUST JUSTIFIED LEFT RIGHT GLOBAL EXTERNAL VOLATILE SIGNED
		GROUP-USAGE TIMES`)
	clauseWords = strings.Fields(`PIC PICTURE REDEFINES OCCURS DEPENDING VALUE VALUES LEADING TRAILING SEPARATE SYNC
		SYNCHRONIZED SYNCHRONISED BLANK INDEXED ASCENDING DESCENDING UNSIGNED`)
	figuratives = strings.Fields(`IS ARE ALL THRU THROUGH & ZERO ZEROS ZEROES SPACE SPACES LOW-VALUE LOW-VALUES HIGH-VALUE
		HIGH-VALUES QUOTE QUOTES NULL NULLS`)
)

func usageOf(word string) usage { return usages[strings.Replace(word, "COMPUTATIONAL", "COMP", 1)] }

func isKeyword(word string) bool {
	return usageOf(word) != usageUnstated || nativePictures[word] != "" ||
		slices.Contains(noiseWords, word) || slices.Contains(clauseWords, word)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isName(text string) bool {
	return utf8.ValidString(text) && !isNumber(text) && text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r == utf8.RuneError || unicode.IsControl(r) || strings.ContainsRune(`.,"'=[]*/`, r)
	})
}

type cursor struct {
	tokens []token
	last   token
}

func (c *cursor) done() bool { return len(c.tokens) == 0 }

// peek returns a period after the last token, so that a final one may be missing.
func (c *cursor) peek() token {
	if c.done() {
		return newToken(".", c.last.file, c.last.line)
	}
	return c.tokens[0]
}

func (c *cursor) next() token {
	if c.last = c.peek(); !c.done() {
		c.tokens = c.tokens[1:]
	}
	return c.last
}

func (c *cursor) accept(words ...string) bool {
	found := slices.Contains(words, c.peek().word)
	if found {
		c.next()
	}
	return found
}

func (c *cursor) before(words ...string) bool {
	return len(c.tokens) > 1 && slices.Contains(words, c.tokens[1].word)
}

// parse returns an entry of level 0 that holds the top-level entries.
func parse(file string, tokens []token) (*entry, *layoutError) {
	root := &entry{at: newToken("", file, 1)}
	open := []*entry{root}
	count := 0
	for c := (&cursor{tokens: dataDivision(tokens)}); !c.done(); {
		e, err := c.entry()
		if err != nil {
			return nil, err
		}
		if e == nil {
			continue
		}
		if count++; count > maxItems {
			return nil, e.at.errorf("the copybook has more than the limit of %d items", maxItems)
		}
		for len(open) > 1 && (e.level == standAlone || open[len(open)-1].level >= e.level) {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		if parent.pictureText != "" {
			return nil, e.at.errorf("level %d lies under %s, which has a PIC and so is no group", e.level, parent.title())
		}
		parent.entries, open = append(parent.entries, e), append(open, e)
	}
	// Level 77 is a program's variable, and describes the record only when nothing else does.
	if records := slices.DeleteFunc(slices.Clone(root.entries), func(e *entry) bool {
		return e.level == standAlone || e.level == 1 && e.pictureText == "" && e.usage == usageUnstated && len(e.entries) == 0
	}); len(records) > 0 {
		root.entries = records
	}
	if count == 0 {
		return nil, root.at.errorf("there is no entry such as 05 NAME PIC X(10); is this a copybook, saved as UTF-8 or CP932?")
	}
	return root, nil
}

const standAlone = 77

// dataDivision finds the entries of a whole program. A copybook has no divisions, and comes back whole.
func dataDivision(tokens []token) []token {
	start := 0
	for i := 1; i < len(tokens); i++ {
		if tokens[i].word != "DIVISION" || i > 1 && isNumber(tokens[i-2].text) {
			continue
		}
		switch tokens[i-1].word {
		case "DATA":
			start = i + 1
		case "PROCEDURE":
			return tokens[start : i-1]
		}
	}
	return tokens[start:]
}

func (e *entry) title() string {
	if e.name == "" {
		return "FILLER"
	}
	return e.name
}

// entry reads up to a period, and returns nil for what takes no space.
func (c *cursor) entry() (*entry, *layoutError) {
	heading := c.before("SECTION") && !isNumber(c.peek().text)
	at := c.next()
	level, err := strconv.Atoi(at.text)
	switch {
	case at.text == ".":
		return nil, nil
	case at.word == "EXEC":
		for !c.done() && c.next().word != "END-EXEC" {
		}
		return nil, nil
	case heading || at.word == "FD" || at.word == "SD" || level == 66 || level == 78 || level == 88:
		for !c.accept(".") {
			if t := c.next(); t.word == "PIC" || t.word == "PICTURE" {
				return nil, at.errorf("this entry lacks its final period")
			}
		}
		return nil, nil
	case err != nil || len(at.text) > 2 || level < 1 || level > 49 && level != standAlone:
		return nil, at.errorf("%.40q stands where a level number from 01 to 49 should; is this a copybook, saved as UTF-8 or CP932?", at.text)
	}
	e := &entry{at: at, level: level}
	// Copybooks that no compiler has seen use words such as SIGN and VALUE as names.
	if t := c.peek(); t.text != "." && (!isKeyword(t.word) || c.before("PIC", "PICTURE") && usageOf(t.word) == usageUnstated) {
		if c.next(); !isName(t.text) || len(t.text) > maxWord {
			return nil, t.errorf("%.40q is not a name", t.text)
		}
		if t.word != "FILLER" {
			e.name = t.text
		}
	}
	for !c.accept(".") {
		if err := c.clause(e); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (c *cursor) clause(e *entry) *layoutError {
	t := c.next()
	switch t.word {
	case "PIC", "PICTURE":
		c.accept("IS")
		if e.pictureText != "" || c.peek().text == "." {
			return t.errorf("%s needs exactly one picture; is a period missing?", e.title())
		}
		e.pictureText = c.next().word
	case "REDEFINES":
		if e.redefines = c.next().text; !isName(e.redefines) {
			return t.errorf("REDEFINES needs the name of an item")
		}
	case "OCCURS":
		count := c.next()
		if c.accept("TO") {
			count = c.next()
		}
		var err error
		if e.occurs, err = strconv.Atoi(count.text); err != nil || e.occurs < 1 || e.occurs > maxOccurs {
			return t.errorf("%s OCCURS %.20s times; the count must be from 1 to the limit of %d", e.title(), count.text, maxOccurs)
		}
	case "DEPENDING":
		if c.accept("ON"); e.occurs == 0 {
			return t.errorf("DEPENDING ON needs OCCURS before it")
		}
		for e.dependingOn = []string{c.next().text}; c.accept("OF", "IN"); {
			e.dependingOn = append(e.dependingOn, c.next().text)
		}
		slices.Reverse(e.dependingOn)
	case "INDEXED", "ASCENDING", "DESCENDING":
		for next := c.peek(); next.word == "IS" || isName(next.text) && !isKeyword(next.word); next = c.peek() {
			c.next()
		}
	case "VALUE", "VALUES":
		for isValue(c.peek()) {
			c.next()
		}
	case "LEADING", "TRAILING":
		e.signClause, e.signLeading = true, t.word == "LEADING"
	case "SEPARATE":
		e.signClause, e.signSeparate = true, true
	case "SYNC", "SYNCHRONIZED", "SYNCHRONISED":
		e.synchronised = true
	case "BLANK":
		c.accept("WHEN")
		c.accept("ZERO", "ZEROS", "ZEROES")
		e.blankWhenZero = true
	case "UNSIGNED":
		e.pictureText = strings.TrimPrefix(e.pictureText, "S")
	default:
		switch {
		case usageOf(t.word) != usageUnstated:
			e.usage = usageOf(t.word)
		case nativePictures[t.word] != "":
			e.usage, e.pictureText = usageNative, nativePictures[t.word]
		case isNumber(t.text):
			return e.at.errorf("%s lacks its final period", e.title())
		case !slices.Contains(noiseWords, t.word):
			return t.errorf("%s has the clause %.40q, which is not known", e.title(), t.text)
		}
	}
	return nil
}

func isValue(t token) bool {
	return isLiteral(t.text) || slices.Contains(figuratives, t.word) || t.text != "." && strings.Trim(t.text, "+-.,0123456789E") == ""
}
