package idoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"
)

type tokenKind uint8

const (
	// ignored is a comment, a DTD or a processing instruction.
	ignored tokenKind = iota
	startTag
	endTag
	characters
	cdata
	declaration
)

// A token is valid until the next is scanned.
type token struct {
	kind tokenKind
	// data is a tag's name, undecoded text, or the encoding that a declaration names, if any.
	data []byte
	// length is that of the token in the file.
	length int
	// segment says that a start tag has the attribute SEGMENT, and empty that it closes itself.
	segment, empty bool
}

// A scanner splits XML into tokens and checks that its tags match. It works on the bytes of any code page in which the
// markup is ASCII, and never fetches or expands anything that a DTD declares.
type scanner struct {
	in *window
	token
	// names holds the open elements end to end, and starts where each begins.
	names  []byte
	starts []int
	// inProlog says that a root element is yet to come.
	inProlog bool
}

// errMore says that a token runs past the bytes at hand.
var errMore = errors.New("unfinished token")

func (s *scanner) depth() int { return len(s.starts) }

func (s *scanner) innermost() []byte { return s.names[s.starts[len(s.starts)-1]:] }

// next scans a token that is not ignored, and returns io.EOF at the end of a complete file.
func (s *scanner) next() error {
	if s.empty {
		s.token = token{kind: endTag, data: s.data}
		return s.pop()
	}
	for {
		err := s.scan(s.in.rest())
		switch {
		case err == nil:
			s.in.pos += s.length
		case !errors.Is(err, errMore):
			return err
		case !s.in.ended:
			if err := s.in.grow(); err != nil {
				return err
			}
			continue
		case s.depth() > 0:
			return fmt.Errorf("%w: unexpected end inside the element %s; have it sent again", errCutOff, excerpt(s.innermost()))
		case s.inProlog:
			return fmt.Errorf("%w: unexpected end before the root element; have it sent again", errCutOff)
		case len(bytes.Trim(s.in.rest(), " \t\r\n"+endOfFile)) == 0:
			return io.EOF
		case s.in.rest()[0] != '<':
			return errStray(s.in.rest())
		default:
			return fmt.Errorf("%w: unexpected end inside %s; have it sent again", errCutOff, excerpt(s.in.rest()))
		}
		switch s.kind {
		case ignored:
			continue
		case declaration:
			s.inProlog = true
		case startTag:
			s.inProlog = false
			return s.push()
		case endTag:
			return s.pop()
		}
		return nil
	}
}

func errStray(text []byte) error {
	return fmt.Errorf("the text %s stands outside any field; is the file damaged?", excerpt(trimLeft(text)))
}

func (s *scanner) push() error {
	// BizTalk's groups and a SOAP envelope add levels that are not segments.
	if s.depth() > 2*maxDepth {
		return fmt.Errorf("elements are nested deeper than the limit of %d levels", 2*maxDepth)
	}
	s.starts, s.names = append(s.starts, len(s.names)), append(s.names, s.data...)
	return nil
}

func (s *scanner) pop() error {
	switch {
	case s.depth() == 0:
		return fmt.Errorf("the end tag %s closes no element", excerpt(s.data))
	case !bytes.Equal(s.data, s.innermost()):
		return fmt.Errorf("the end tag %s does not close %s", excerpt(s.data), excerpt(s.innermost()))
	}
	s.names, s.starts = s.names[:len(s.names)-len(s.data)], s.starts[:s.depth()-1]
	return nil
}

var xmlDeclaration = regexp.MustCompile(`^xml\s(?:[^?]*\bencoding\s*=\s*["']([^"']*))?`)

// scan sets the token to the one that b starts with.
func (s *scanner) scan(b []byte) error {
	switch {
	case len(b) < 2:
		return errMore
	case b[0] != '<':
		n := bytes.IndexByte(b, '<')
		if n < 0 {
			return errMore
		}
		s.token = token{kind: characters, data: b[:n], length: n}
		return nil
	case b[1] == '?':
		err := s.scanBetween(b, ignored, "<?", "?>")
		if match := xmlDeclaration.FindSubmatch(s.data); err == nil && match != nil {
			s.kind, s.data = declaration, match[1]
		}
		return err
	case b[1] != '!':
		return s.scanTag(b)
	case bytes.HasPrefix(b, []byte("<!--")):
		return s.scanBetween(b, ignored, "<!--", "-->")
	case bytes.HasPrefix(b, []byte("<![CDATA[")):
		return s.scanBetween(b, cdata, "<![CDATA[", "]]>")
	case len(b) < len("<!DOCTYPE"):
		return errMore
	case bytes.HasPrefix(b, []byte("<!DOCTYPE")) && s.depth() == 0:
		return s.scanDTD(b)
	}
	return errMalformed(b)
}

func errMalformed(b []byte) error {
	line, _, _ := bytes.Cut(b, []byte{'\n'})
	return fmt.Errorf("%s is not well-formed XML; is the file damaged?", excerpt(line))
}

func (s *scanner) scanBetween(b []byte, kind tokenKind, opening, closing string) error {
	data, _, ok := bytes.Cut(b[len(opening):], []byte(closing))
	s.token = token{kind: kind, data: data, length: len(opening) + len(data) + len(closing)}
	if !ok {
		return errMore
	}
	return nil
}

func (s *scanner) scanDTD(b []byte) error {
	for i, open := 0, 0; i < len(b); i++ {
		var err error
		switch {
		case b[i] == '"' || b[i] == '\'':
			err = s.scanBetween(b[i:], ignored, string(b[i]), string(b[i]))
			i += s.length - 1
		case bytes.HasPrefix(b[i:], []byte("<!--")):
			err = s.scanBetween(b[i:], ignored, "<!--", "-->")
			i += s.length - 1
		case b[i] == '<':
			open++
		case b[i] == '>':
			if open--; open == 0 {
				s.token = token{length: i + 1}
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return errMore
}

var inName = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= utf8.RuneSelf || 'A' <= b && b <= 'Z' || 'a' <= b && b <= 'z' || isDigit(byte(b)) ||
			b == '_' || b == '-' || b == '.' || b == ':'
	}
	return table
}()

// cutName splits b after the name that it starts with, and drops the white space that follows.
func cutName(b []byte) (name, rest []byte) {
	n := 0
	for n < len(b) && inName[b[n]] {
		n++
	}
	return b[:n], trimLeft(b[n:])
}

func (s *scanner) scanTag(b []byte) error {
	t, rest := token{kind: startTag}, b[1:]
	if rest[0] == '/' {
		t.kind, rest = endTag, rest[1:]
	}
	t.data, rest = cutName(rest)
	for {
		if t.kind == startTag && len(rest) > 0 && rest[0] == '/' {
			t.empty, rest = true, rest[1:]
		}
		switch {
		case len(rest) == 0:
			return errMore
		case len(t.data) > 0 && rest[0] == '>':
			t.length = len(b) - len(rest) + 1
			s.token = t
			return nil
		case len(t.data) == 0 || t.kind == endTag || t.empty:
			return errMalformed(b)
		}
		var attribute []byte
		if attribute, rest = cutName(rest); len(rest) == 0 {
			return errMore
		}
		if len(attribute) == 0 || rest[0] != '=' {
			return errMalformed(b)
		}
		if rest = trimLeft(rest[1:]); len(rest) == 0 {
			return errMore
		}
		if rest[0] != '"' && rest[0] != '\'' {
			return errMalformed(b)
		}
		value, after, closed := bytes.Cut(rest[1:], rest[:1])
		if bytes.IndexByte(value, '<') >= 0 {
			return errMalformed(b)
		}
		if !closed {
			return errMore
		}
		t.segment, rest = t.segment || string(attribute) == "SEGMENT", trimLeft(after)
	}
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// unescape normalises the line ends of a token's text and replaces its references, in place: no reference is shorter
// than its character.
func unescape(text []byte, kind tokenKind) ([]byte, error) {
	if bytes.IndexByte(text, '&') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return text, nil
	}
	out := text[:0]
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\r':
			if out = append(out, '\n'); i+1 < len(text) && text[i+1] == '\n' {
				i++
			}
		case b == '&' && kind == characters:
			name, _, closed := bytes.Cut(text[i+1:], []byte{';'})
			r := reference(name)
			if !closed || r == 0 {
				return nil, fmt.Errorf("%s is no character reference, and a DTD's entities are not expanded; write & as &amp;",
					excerpt(text[i:]))
			}
			out, i = utf8.AppendRune(out, r), i+len(name)+1
		default:
			out = append(out, b)
		}
	}
	return out, nil
}

// reference returns the character of a name such as "amp" or "#x3042", or 0.
func reference(name []byte) rune {
	number, numeric := bytes.CutPrefix(name, []byte{'#'})
	if !numeric {
		return entities[string(name)]
	}
	base := 10
	if hex, ok := bytes.CutPrefix(number, []byte{'x'}); ok {
		number, base = hex, 16
	}
	n, err := strconv.ParseUint(string(number), base, 21)
	if err != nil || !utf8.ValidRune(rune(n)) {
		return 0
	}
	return rune(n)
}
