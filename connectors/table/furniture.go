package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"unicode"
)

// The rules by which a line is no data.
const (
	skipTitle  = "title"
	skipHeader = "header"
	skipUnits  = "units"
	skipTotal  = "total"
	skipNote   = "note"
	skipRule   = "ruled line"
)

// isTotal reports whether a folded cell labels a row of totals, and whether it cannot be somebody's name instead.
func isTotal(label []byte) (total, certain bool) {
	label = bytes.TrimFunc(label, unicode.IsPunct)
	// Japanese puts the group first: 品川営業所 小計.
	switch string(label[max(0, len(label)-len("合計")):]) {
	case "合計", "総計", "小計", "累計", "集計":
		return true, true
	}
	switch string(label) {
	case "grandtotal", "subtotal", "totals":
		return true, true
	case "total", "sum", "計":
		return true, false
	}
	return false, false
}

var (
	note = regexp.MustCompile("(?i)^(※|[#*＊]+[ 　]|```|[(（]?注[0-9０-９]*[:：)）]|notes?:|source:|以上。?$|以下余白$|" +
		`end of (report|file|data|list)|(generated|exported|printed)\b.*[0-9]|(出力|作成|印刷)日|page [0-9]|` +
		`[(（]?(全|合?計|件数|total)?[:： ]*[0-9０-９,]+ ?(件|rows?|records?)( affected| selected)?\.?[)）]?$)`)
	unit = regexp.MustCompile(`^([(（\[［].*[)）\]］]|[\p{Sc}%％℃]|[円本個台件日]|千円|JPY|m[lL]|kg)$`)
)

// A sorter tells the lines that people put around and among their data from the data.
type sorter struct {
	folder
	header *Header
	// named counts the header's cells with text.
	named int
	// keys holds the header's folded cells, in order.
	keys    []string
	columns map[string]bool
	titles  map[string]bool
	// endings has the last byte of each of columns.
	endings [256]bool
	// previous is the rule that skipped the last line with text, if any did.
	previous string
	// gap says that an empty line has followed it.
	gap bool
}

func newSorter(header *Header) sorter {
	s := sorter{header: header, named: header.Named(), columns: map[string]bool{}, titles: map[string]bool{}}
	for _, cell := range header.Line.Cells {
		key := string(s.fold(cell))
		s.keys = append(s.keys, key)
		if key != "" {
			s.columns[key], s.endings[key[len(key)-1]] = true, true
		}
	}
	return s
}

// sort returns the rule by which a line with text is no data, or a doubt that it is data, or neither.
func (s *sorter) sort(line *Line) (skip, doubt string, err error) {
	switch number, header := line.Place.Number, s.header.Line.Place.Number; {
	case number < header:
		skip, doubt = s.above(line)
	case number == header && line.Broken != "":
		err = fmt.Errorf("%s: %s", s.header.title(), line.Broken)
	case number == header || 0 < line.MergedFrom && line.MergedFrom <= header && s.previous == skipHeader:
		skip = skipHeader
	case line.Broken == "" && !slices.ContainsFunc(line.Flaws, isEncoding):
		skip, doubt, err = s.below(line)
	}
	s.previous, s.gap = skip, false
	return skip, doubt, err
}

func (s *sorter) above(line *Line) (skip, doubt string) {
	filled, _ := extent(line.Cells)
	if filled > 2 && 4*filled >= 3*s.named && slices.ContainsFunc(line.Cells, isFigure) {
		return "", fmt.Sprintf("it looks like data, but stands above %s; move it below or remove it", s.header.title())
	}
	if filled == 1 && s.named > 1 {
		s.titles[string(s.fold(line.Cells[slices.IndexFunc(line.Cells, isFilled)]))] = true
	}
	return skipTitle, ""
}

func (s *sorter) below(line *Line) (skip, doubt string, err error) {
	first := slices.IndexFunc(line.Cells, isFilled)
	if first < 0 {
		return "", "", nil
	}
	cells := line.Cells[first:]
	lone := !slices.ContainsFunc(cells[1:], isFilled)
	if lone && s.named > 1 {
		if note.Match(cells[0]) {
			return skipNote, "", nil
		}
		if s.titles[string(s.fold(cells[0]))] {
			return skipTitle, "", nil
		}
		if s.named > 2 && (s.gap || s.previous == skipTotal || s.previous == skipNote) {
			doubt = fmt.Sprintf("%.80q stands alone and apart, like a note; remove it, or fill in its row", cells[0])
		}
	}
	switch {
	case s.previous == skipHeader && s.named > 1 && (first > 0 || !lone) && every(cells, unit.Match):
		return skipUnits, "", nil
	case every(cells, isRuled):
		return skipRule, "", nil
	case isFigure(cells[0]) && !s.columns[string(cells[0])]:
		return "", doubt, nil
	}

	// Most rows begin with an ID, which ends in a digit as no label of a total does.
	if last := cells[0][len(cells[0])-1]; '0' <= last && last <= '9' && !s.mayBeColumn(cells[0]) && (len(cells) == 1 || !s.mayBeColumn(cells[1])) {
		return "", doubt, nil
	}
	label := s.fold(cells[0])
	total, certain := isTotal(label)
	// Where files were joined, the second header can begin with a column that the first lacks.
	if s.columns[string(label)] || len(cells) > 1 && !isFigure(cells[1]) && s.columns[string(s.fold(cells[1]))] {
		if repeated, err := s.repeatsHeader(line); repeated || err != nil {
			return skipHeader, "", err
		}
	}
	if total && s.named > 1 && every(cells[1:], isFigure) {
		if filled, _ := extent(cells); certain || filled < s.named {
			return skipTotal, "", nil
		}
		doubt = fmt.Sprintf("%q begins what may be a row of totals; remove the row if it is one", cells[0])
	}
	return "", doubt, nil
}

// mayBeColumn is false of most cells that name no column, and costs less than folding them.
func (s *sorter) mayBeColumn(cell []byte) bool {
	if len(cell) == 0 {
		return false
	}
	last := lowered[cell[len(cell)-1]]
	return last == 0 || s.endings[last]
}

// repeatsHeader refuses a second header with other columns, because the rows below it would be read by the first.
func (s *sorter) repeatsHeader(line *Line) (bool, error) {
	inPlace, known := 0, 0
	for i, cell := range line.Cells {
		if key := s.fold(cell); s.columns[string(key)] {
			known++
			if i < len(s.keys) && s.keys[i] == string(key) {
				inPlace++
			}
		}
	}
	filled, _ := extent(line.Cells)
	switch {
	case inPlace == s.named && filled == s.named:
		return true, nil
	case known > 1 && 2*known > max(filled, s.named):
		return false, fmt.Errorf("%s is a second header, whose columns differ from those of %s; send each table as a file of its own",
			line.Place, s.header.title())
	}
	return false, nil
}

func isRuled(cell []byte) bool {
	return len(cell) > 2 && (cell[0] == '-' || cell[0] == '=') && len(bytes.Trim(cell, "-=+")) == 0
}

// every reports whether all the cells with text pass a test.
func every(cells [][]byte, test func([]byte) bool) bool {
	for _, cell := range cells {
		if isFilled(cell) && !test(cell) {
			return false
		}
	}
	return true
}
