package codepage

import (
	"fmt"
	"strings"
)

// rivals are the pages that agree with a page on capitals, digits and kanji, and so garble only kana and lower case.
func (p *Page) rivals() []string {
	switch p.name {
	case "IBM930", "IBM290":
		return []string{"IBM939"}
	case "IBM939":
		return []string{"IBM930"}
	case "IBM1390":
		return []string{"IBM1399"}
	case "IBM1399":
		return []string{"IBM1390"}
	}
	return []string{"IBM930", "IBM939"}
}

// The weights of what people seldom or never write.
const (
	unusual    = 1
	suspect    = 2
	impossible = 3
	convincing = 2 * impossible
)

// checkKana refuses text that is full of impossible spellings under the page and all but free of them under a rival.
func (p *Page) checkKana(texts [][]byte) error {
	distinct := map[string]bool{}
	var sample [][]byte
	for _, text := range texts {
		if !distinct[string(text)] {
			distinct[string(text)] = true
			sample = append(sample, text)
		}
	}
	own, worst := p.oddness(sample)
	if own < convincing {
		return nil
	}
	for _, name := range p.rivals() {
		rival := must(Lookup(name))
		if score, _ := rival.oddness(sample); 8*score <= own {
			evidence := "many of its bytes have no character"
			if worst != nil {
				evidence = fmt.Sprintf("%q would be %q", p.preview(worst), rival.preview(worst))
			}
			return p.Mistaken(name, evidence)
		}
	}
	return nil
}

func (p *Page) preview(text []byte) string {
	decoded, _ := p.AppendDecode(nil, text)
	return fmt.Sprintf("%.60s", Trim(decoded))
}

// oddness returns the total score of texts, and the one that decodes with the highest.
func (p *Page) oddness(texts [][]byte) (total int, worst []byte) {
	var decoded []byte
	var err error
	highest := 0
	for _, text := range texts {
		if decoded, err = p.AppendDecode(decoded[:0], text); err != nil {
			total += suspect
			continue
		}
		score := misspellings([]rune(string(decoded)))
		if total += score; score > highest {
			highest, worst = score, text
		}
	}
	return total, worst
}

func misspellings(text []rune) int {
	score, previous := 0, ' '
	for i, r := range text {
		switch {
		case r == 'ﾞ' && !strings.ContainsRune("ｳｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾊﾋﾌﾍﾎ", previous),
			r == 'ﾟ' && !strings.ContainsRune("ﾊﾋﾌﾍﾎ", previous),
			// The Latin pages have these two where the Japanese ones have the voicing marks.
			(r == '´' || r == '×') && previous > '9':
			score += impossible
		case isKana(r) && isLower(previous), isLower(r) && isKana(previous):
			score += suspect
		case 'A' <= previous && previous <= 'Z' && i+2 < len(text) && isKana(r) && isKana(text[i+1]) && isKana(text[i+2]):
			score += unusual
		}
		previous = r
	}
	return score
}

func isKana(r rune) bool  { return 'ｦ' <= r && r <= 'ﾟ' }
func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
