package codepage

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Check judges samples of a file's text, each a whole field or line, and returns an error that names the likely page
// if they are clearly not in this one. A few bad bytes are not enough.
func (p *Page) Check(texts [][]byte) error {
	all := bytes.Join(texts, nil)
	if err := p.CheckFamily(all); err != nil {
		return err
	}
	if p.family == ebcdic {
		if err := p.checkShifts(texts); err != nil {
			return err
		}
		return p.checkKana(texts)
	}
	if p.UTF8Characters(all) > 0 {
		return p.Mistaken("UTF-8", "its text reads as UTF-8")
	}
	return p.checkDecodes(texts)
}

// Mistaken returns the error that refuses a file which is in another page.
func (p *Page) Mistaken(actual, evidence string) error {
	return fmt.Errorf("wrong code page: the file seems to be %s, not %s (%s); set the encoding, or have it sent as %[2]s",
		actual, p.name, evidence)
}

// CheckFamily is the part of Check that tells EBCDIC from ASCII, and needs no field boundaries. It counts neighbouring
// blanks and digits, which double-byte characters and packed numbers seldom imitate.
func (p *Page) CheckFamily(text []byte) error {
	// Kana and kanji take the bytes that the other family has for letters.
	letters := p.double == nil && p.family != unicode8 && p.name != "IBM290"
	own := neighbours(text, func(b byte) bool {
		return b == ' ' || '0' <= b && b <= '9' || letters && 'a' <= b|0x20 && b|0x20 <= 'z'
	})
	other := neighbours(text, func(b byte) bool {
		zone, digit := b>>4, b&0x0F
		return b == 0x40 || digit <= 9 && (zone == 0xF || letters && digit > 0 && zone >= 8 && zone != 0xB)
	})
	actual, evidence := "EBCDIC, such as IBM930 or IBM037", "its blanks are 40 and its digits F0 to F9"
	if p.family == ebcdic {
		own, other = other, own
		actual, evidence = "ASCII, UTF-8 or CP932", "its blanks are 20 and its digits 30 to 39, which is not EBCDIC"
	}
	if other >= 4 && other > 8*own && 10*other >= len(text)-bytes.Count(text, []byte{0}) {
		return p.Mistaken(actual, evidence)
	}
	return nil
}

func neighbours(text []byte, member func(byte) bool) int {
	count, previous := 0, false
	for _, b := range text {
		current := member(b)
		if current && previous {
			count++
		}
		previous = current
	}
	return count
}

// UTF8Characters returns how many characters beyond ASCII text has when it is evidently UTF-8 and the page is another
// of ASCII's family. Otherwise it returns 0.
func (p *Page) UTF8Characters(text []byte) int {
	if p.family != asciiBased {
		return 0
	}
	var characters, explained, stray int
	for i := 0; i < len(text); i++ {
		if text[i] < utf8.RuneSelf {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		// Pairs of CP932's half-width kana are valid UTF-8 by chance, for code points below U+0800.
		if size == 1 || p.double != nil && r < 0x2000 {
			stray++
			continue
		}
		characters++
		explained += size
		i += size - 1
	}
	if explained < 8*stray {
		return 0
	}
	return characters
}

func (p *Page) checkDecodes(texts [][]byte) error {
	var foreign, bad, japanese int
	var example *UnmappableError
	for _, text := range texts {
		if isASCII(text) {
			continue
		}
		foreign++
		if _, err := p.AppendDecode(nil, text); errors.As(err, &example) {
			bad++
			if _, err := must(Lookup("CP932")).AppendDecode(nil, text); err == nil {
				japanese++
			}
		}
	}
	if 2*bad <= foreign || bad < 5 && japanese < 2 {
		return nil
	}
	actual := "in another page"
	if 10*japanese >= 9*bad {
		actual = "CP932"
	}
	return p.Mistaken(actual, fmt.Sprintf("%d of %d texts beyond ASCII have bytes such as % X", bad, foreign, example.Bytes))
}

// checkShifts finds double-byte text under a page that would pass it as control characters and accented letters.
func (p *Page) checkShifts(texts [][]byte) error {
	if p.double != nil {
		return nil
	}
	var shifted, characters int
	for _, text := range texts {
		_, rest, _ := bytes.Cut(text, []byte{shiftOut})
		run, _, closed := bytes.Cut(rest, []byte{shiftIn})
		if len(rest) > 0 {
			shifted++
		}
		if closed {
			if _, err := must(Lookup("IBM1390")).decode(nil, run, true); err == nil {
				characters += len(run) / 2
			}
		}
	}
	if characters >= max(2, shifted) {
		return p.Mistaken("Japanese EBCDIC, such as IBM930 or IBM939", "it has double-byte text between 0E and 0F")
	}
	return nil
}
