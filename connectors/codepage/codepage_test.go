package codepage

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/testenv"
)

func TestLookup(t *testing.T) {
	for want, names := range map[string][]string{
		"UTF-8": {"", "utf8"}, "CP932": {"Shift_JIS", "MS932", "Windows-31J", "x-sjis"}, "IBM037": {"cp037", "37", "IBM-037"},
		"IBM930": {"930", "cp930", "x-IBM930", "CCSID 5026"}, "IBM1140": {"IBM01140"}, "ISO-8859-1": {"Latin-1"}, "ASCII": {"US-ASCII"},
	} {
		for _, name := range names {
			if p, err := Lookup(name); err != nil || p.Name() != want {
				t.Errorf("%q: %v", name, err)
			}
		}
	}
	for _, p := range pages {
		if got, _ := Lookup(p.name); got != p {
			t.Errorf("%s is not found by its name", p.name)
		}
	}
	for _, name := range []string{"IBM", "0", "EUC-JP"} {
		if _, err := Lookup(name); err == nil {
			t.Errorf("%q was found", name)
		}
	}
}

// codes returns every byte and every pair that may be a character, but for the line end.
func codes(p *Page, lineEnd byte) (all [][]byte) {
	for first := range 256 {
		a := byte(first)
		if a != lineEnd && (!p.EBCDIC() || !p.DoubleByte() || a != shiftOut && a != shiftIn) {
			all = append(all, []byte{a})
		}
		for second := 0x40; second < 0xFF && p.DoubleByte() && a >= 0x40 && a < 0xFF; second++ {
			if p.EBCDIC() {
				all = append(all, []byte{shiftOut, a, byte(second), shiftIn})
			} else if p.single[a] == 0 {
				all = append(all, []byte{a, byte(second)})
			}
		}
	}
	return all
}

// The report cobrix 539 is of a table that was wrong in a few codes.
func TestEveryCodeAgreesWithIconv(t *testing.T) {
	iconv := testenv.Program(t, "iconv")
	if version, _ := exec.Command(iconv, "--version").Output(); !bytes.Contains(bytes.ToLower(version), []byte("libc")) {
		testenv.Program(t, "glibc's iconv")
	}
	for _, listed := range pages[1:] {
		t.Run(listed.name, func(t *testing.T) {
			p := must(Lookup(listed.name))
			lineEnd := must(p.AppendEncode(nil, "\n"))
			all := codes(p, lineEnd[0])
			cmd := exec.Command(iconv, "-c", "-f", p.name, "-t", "UTF-8")
			cmd.Stdin = bytes.NewReader(bytes.Join(all, lineEnd))
			// With -c, iconv leaves out what it lacks and may exit with status 1.
			out, _ := cmd.Output()
			lines := strings.Split(string(out), "\n")
			if len(lines) != len(all) {
				t.Fatalf("iconv gave %d lines for %d codes", len(lines), len(all))
			}
			for i, code := range all {
				decoded, err := p.AppendDecode(nil, code)
				got, want := string(decoded), lines[i]
				switch {
				case p.EBCDIC() && want == "\x1A" && code[0] != 0x3F:
					want = ""
				case len(code) == 2 && err != nil && want == p.single[code[1]].String():
					want = ""
				case p.name == "IBM290" && strings.Contains("¦\x0E\x0F", want):
					// iconv has the old 290, without lower case, and lets the shifts of 930 pass.
					continue
				case p.name == "IBM290":
					got, want = strings.TrimSpace(norm.NFKC.String(got)), strings.TrimSpace(norm.NFKC.String(want))
				}
				if got != want || (err != nil) != (len(decoded) == 0) {
					t.Errorf("% X: got %+q, %v; want %+q", code, got, err, want)
				}
			}
		})
	}
}

func TestEveryCharacterComesBack(t *testing.T) {
	for _, listed := range pages {
		p := must(Lookup(listed.name))
		for _, code := range codes(p, 0) {
			text, err := p.AppendDecode(nil, code)
			if err != nil {
				continue
			}
			encoded := must(p.AppendEncode(nil, string(text)))
			if again := must(p.AppendDecode(nil, encoded)); !bytes.Equal(again, text) {
				t.Fatalf("%s % X: %q came back as %q", p.name, code, text, again)
			}
			// Field trims bytes before it decodes them, which must split no character.
			if field := must(p.Field(new([]byte), bytes.TrimSuffix(code, []byte{shiftIn}), false)); len(code) > 1 && !bytes.Equal(field, Trim(text)) {
				t.Fatalf("%s % X: %q was trimmed to %q", p.name, code, text, field)
			}
		}
	}
}

func TestEncode(t *testing.T) {
	for _, c := range []struct{ page, text, want string }{
		{"IBM930", "自販機A1", "\x0E\x45\xC3\x4A\x5D\x45\x79\x0F\xC1\xF1"},
		{"IBM930", "ｺｰﾗ", "\x8A\x58\xAD"},
		{"IBM939", "ｺｰﾗ", "\x70\x58\xB6"},
		{"IBM930", "\uFF5E\uFF0D", "\x0E\x43\xA1\x42\x60\x0F"},
		{"IBM1390", "\uFF5Eか゚", "\x0E\xE9\xF4\xEC\xB5\x0F"},
		// The report golang 69934 is of these being refused.
		{"CP932", "\u301C\u2212\u2014\u2016\u00A6\u00A5\u203E", "\x81\x60\x81\x7C\x81\x5C\x81\x61\xFA\x55\x5C\x7E"},
		{"CP932", "髙﨑\uE000", "\xFB\xFC\xFA\xB1\xF0\x40"},
	} {
		if got, err := must(Lookup(c.page)).AppendEncode(nil, c.text); err != nil || string(got) != c.want {
			t.Errorf("%s %q: got % X, %v", c.page, c.text, got, err)
		}
	}
	for page, text := range map[string]string{"IBM930": "A①", "IBM1390": "𠮷", "CP932": "\xFF", "ASCII": "é", "IBM939": "\x0E"} {
		if got, err := must(Lookup(page)).AppendEncode([]byte("kept"), text); err == nil || string(got) != "kept" {
			t.Errorf("%s %q: got %q, %v", page, text, got, err)
		}
	}
}

func TestUnmappable(t *testing.T) {
	for _, c := range []struct {
		page, data, bad string
		offset          int
	}{
		{"CP932", "ab\x95", "\x95", 2},
		{"CP932", "\x95\x5C\x85\x40", "\x85\x40", 2},
		{"IBM930", "\xC1\x0E\x45\xC3\x45", "\x45", 4},
		{"IBM930", "\x0E\x45\x0F", "\x45\x0F", 1},
		{"IBM1390", "\xC1\x57", "\x57", 1},
		{"UTF-8", "é\xE3\x81", "\xE3", 2},
		{"Windows-1252", "\x81", "\x81", 0},
	} {
		got, err := must(Lookup(c.page)).AppendDecode([]byte("kept"), []byte(c.data))
		if bad, ok := errors.AsType[*UnmappableError](err); !ok || bad.Offset != c.offset || string(bad.Bytes) != c.bad || string(got) != "kept" {
			t.Errorf("%s % X: got %q, %v", c.page, c.data, got, err)
		}
	}
}

func TestTextComesBackAndPassesCheck(t *testing.T) {
	testenv.Seed()
	words := rapid.SampledFrom([]string{"自販機", "ｶﾞｽ", "ﾍﾟｯﾄ", "ｺｰﾗ", "east", "Tokyo", "500ML", "髙﨑", "ソフト", "3-16"})
	rapid.Check(t, func(t *rapid.T) {
		p := must(Lookup(rapid.SampledFrom([]string{"CP932", "930", "939", "1390", "1399", "UTF-8"}).Draw(t, "page")))
		var texts [][]byte
		for _, parts := range rapid.SliceOf(rapid.SliceOfN(words, 1, 4)).Draw(t, "texts") {
			text := strings.Join(parts, rapid.SampledFrom([]string{" ", ""}).Draw(t, "gap"))
			encoded := must(p.AppendEncode(nil, " "+text+"　  "))
			if got, err := p.Field(new([]byte), encoded, false); err != nil || string(got) != text {
				t.Fatalf("%q came back as %q, %v", text, got, err)
			}
			texts = append(texts, encoded)
		}
		if err := p.Check(texts); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x0E\x45\xC3\xEC\xB5\x0F\xC1"))
	f.Add([]byte("\x95\x5C\xF0\x40 é"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, listed := range pages {
			p := must(Lookup(listed.name))
			text, err := p.AppendDecode(nil, data)
			if bad, ok := errors.AsType[*UnmappableError](err); ok && !bytes.HasPrefix(data[bad.Offset:], bad.Bytes) {
				t.Fatalf("%s: %v", p.name, err)
			}
			if !utf8.Valid(text) || p.family != unicode8 && bytes.ContainsRune(text, utf8.RuneError) {
				t.Fatalf("%s gave %q", p.name, text)
			}
		}
	})
}
