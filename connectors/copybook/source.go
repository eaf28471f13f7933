package copybook

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// A token is a word, a picture, a literal, "==" or the period that ends an entry.
type token struct {
	text string
	// word is text in upper case.
	word string
	file string
	line int
}

func newToken(text, file string, line int) token {
	return token{text, strings.ToUpper(text), file, line}
}

// A layoutError is a fault at a line of a copybook.
type layoutError struct {
	at    token
	cause string
}

func (e *layoutError) Error() string {
	return fmt.Sprintf("%s line %d: %s", e.at.file, e.at.line, e.cause)
}

func (t token) errorf(format string, args ...any) *layoutError {
	return &layoutError{t, fmt.Sprintf(format, args...)}
}

// margins says which columns of a copybook are code.
type margins uint8

const (
	// cardMargins are the standard's: columns 8 to 72.
	cardMargins margins = iota
	// leftMargin lets code run past column 72.
	leftMargin
	noMargins
)

const outsideMargins = "the line does not start in column 8 as the others do"

const (
	indicatorColumn = 7
	lastColumn      = 72
)

var (
	// entryInMargin is an entry that starts in the sequence area, and so cannot be read with margins.
	entryInMargin = regexp.MustCompile(`^( *\d\d? +)\pL`)
	// starredEntry has a change mark such as *CHG01 in its sequence area.
	starredEntry   = regexp.MustCompile(`^\*\w\S{4} +\d\d? `)
	sequenceNumber = regexp.MustCompile(`([ .])\d{8} *$`)
	lexeme         = regexp.MustCompile(`\*>.*|==|(?i:[XNGZ]|NX)?(?:"(?:[^"]|"")*"?|'(?:[^']|'')*'?)|[^\s\x{3000}="']+|=`)
	directive      = regexp.MustCompile(`(?i)^\s*(?:(?:EJECT|SKIP[123])\s*\.?\s*$|TITLE\s+['"]|>>|\$SET\b)`)
)

// tokenise reads a copybook in UTF-8 or CP932.
func tokenise(file string, text []byte, m margins) ([]token, *layoutError) {
	var tokens []token
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1A", "", "\u00A0", " ").Replace(inUTF8(text))
	number := 0
	for line := range strings.SplitSeq(source, "\n") {
		number++
		code, continues, ok := codeOf(line, m)
		if !ok {
			return nil, newToken("", file, number).errorf(outsideMargins)
		}
		if directive.MatchString(code) {
			continue
		}
		for i, text := range lexeme.FindAllString(code, -1) {
			if strings.HasPrefix(text, "*>") {
				break
			}
			// A word may be continued, and a picture's count may stand apart, as in X (10).
			if n := len(tokens) - 1; n >= 0 && tokens[n].text != "." && !isLiteral(text) &&
				(i == 0 && continues || len(text) > 1 && text[0] == '(' && isDigit(text[1])) {
				if text = tokens[n].text + text; len(text) > maxWord {
					return nil, tokens[n].errorf("a word is longer than the limit of %d bytes", maxWord)
				}
				tokens = tokens[:n]
			}
			word := strings.TrimRight(text, ".,;")
			if word != "" {
				tokens = append(tokens, newToken(word, file, number))
			}
			if text[len(text)-1] == '.' && !isLiteral(text) {
				tokens = append(tokens, newToken(".", file, number))
			}
		}
	}
	return tokens, nil
}

// inUTF8 leaves bytes that are in neither page as they are: in a comment they do no harm.
func inUTF8(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	cp932, _ := codepage.Lookup("CP932")
	var out []byte
	for line := range strings.Lines(string(text)) {
		var err error
		if out, err = cp932.AppendDecode(out, []byte(line)); err != nil {
			out = append(out, line...)
		}
	}
	return string(out)
}

// codeOf returns the part of a line that is code, or false if the line cannot have these margins.
func codeOf(line string, m margins) (code string, continues, ok bool) {
	if isComment(line) && !starredEntry.MatchString(line) {
		return "", false, true
	}
	if m == noMargins {
		return line, false, true
	}
	sequence, code, overflow := columns(line)
	if entry := entryInMargin.FindStringSubmatch(sequence + code); entry != nil && len(entry[1]) < indicatorColumn {
		return "", false, false
	}
	// Tabs and wide characters leave it uncertain where column 72 was on the host.
	uncertain := strings.Contains(line, "\t") || utf8.RuneCountInString(code) != len(code)
	if (m == leftMargin || uncertain) && !strings.HasSuffix(strings.TrimSpace(code), ".") && overflow != "" {
		code = sequenceNumber.ReplaceAllString(code+overflow, "$1")
	}
	switch {
	case code == "" || isComment(code) || strings.ContainsRune("/Dd", rune(code[0])):
		return "", false, true
	case code[0] == '-':
		return code[1:], true, true
	}
	// Code may start in column 7, but not before it.
	return code, false, code[0] == ' ' || strings.HasSuffix(sequence, " ") || !strings.Contains(sequence, " ")
}

func isComment(line string) bool {
	return strings.HasPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "*")
}

// columns cuts a line before columns 7 and 73. A wide character takes two columns, as its two bytes did on the host.
func columns(line string) (sequence, code, overflow string) {
	var parts [3]strings.Builder
	column := 1
	put := func(r rune, size int) {
		part := 0
		if column > lastColumn {
			part = 2
		} else if column >= indicatorColumn {
			part = 1
		}
		parts[part].WriteRune(r)
		column += size
	}
	for _, r := range line {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			for put(' ', 1); column%8 != 1; {
				put(' ', 1)
			}
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			put(r, 2)
		default:
			put(r, 1)
		}
	}
	return parts[0].String(), parts[1].String(), parts[2].String()
}

func isLiteral(text string) bool { return strings.ContainsAny(text, `"'`) }

func isDigit(b byte) bool { return b-'0' <= 9 }
