package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Header names the columns of a table.
type Header struct {
	// Line is the header's own line. It is numbered 0 where the names were given and the file has none.
	Line Line
	// Found counts the wanted columns that the header has, and Complete says that it lacks none.
	Found    int
	Complete bool
	// Problem is why the table cannot be read under this header, or nil.
	Problem error

	names []string
	// wanted is nil when every column is.
	wanted []bool
}

// Find returns the first line of head that has every wanted column. Failing that, it returns the line most like a
// header, with a Problem unless want is empty.
func Find(head []Line, want []string) *Header {
	if len(head) == 0 {
		return &Header{Problem: errors.New("it is empty: there is not even a header")}
	}
	best := bind(likeliest(head), want)
	if len(want) == 0 {
		return best
	}
	for _, line := range head {
		h := bind(line, want)
		// One name does not make a header of a line further up: a title can have it, as in "Date, 1 March".
		if h.Found > best.Found || h.Found == best.Found && h.Found > 1 && line.Place.Number < best.Line.Place.Number {
			best = h
		}
	}
	return best
}

// Named counts the header's cells with text.
func (h *Header) Named() int {
	filled, _ := extent(h.Line.Cells)
	return filled
}

// Given returns the header of a file that has none of its own.
func Given(columns, want []string) *Header {
	var line Line
	for _, name := range columns {
		line.Cells = append(line.Cells, Trim([]byte(name)))
	}
	return bind(line, want)
}

// likeliest returns the fullest line of words above the first full line of figures. Cells beyond the table's usual
// width earn nothing, so a row with a separator too many does not outdo the header.
func likeliest(head []Line) Line {
	var reaches []int
	for _, line := range head {
		if filled, reach := extent(line.Cells); filled > 1 || len(reaches) > 0 {
			reaches = append(reaches, reach)
		}
	}
	if len(reaches) == 0 {
		return head[0]
	}
	slices.Sort(reaches)
	// The usual width is the median, but never that of the one widest line.
	width := reaches[max(0, min(len(reaches)/2, len(reaches)-2))]

	best, bestScore := head[0], 0
	for _, line := range head {
		score, reach := extent(line.Cells)
		// The column of row numbers that some programs write has no name.
		if score > 1 && reach == score+1 && !isFilled(line.Cells[0]) {
			score++
		}
		score = min(score, width)
		switch {
		case !slices.ContainsFunc(line.Cells, isFigure):
			if score > bestScore {
				best, bestScore = line, score
			}
		case 2*score > width && 2*bestScore > width:
			return best
		case score == width:
			return line
		}
	}
	return best
}

func bind(line Line, want []string) *Header {
	h := &Header{Line: line, names: make([]string, len(line.Cells))}
	if want != nil {
		h.wanted = make([]bool, len(line.Cells))
	}
	columns := map[string][]int{}
	for i, cell := range line.Cells {
		key := Fold(string(cell))
		columns[key] = append(columns[key], i)
	}

	var missing []string
	taken := map[string]bool{}
	for _, name := range want {
		if taken[name] {
			continue
		}
		taken[name] = true
		// A column spelt exactly as another wanted name belongs to that name.
		matches := slices.DeleteFunc(slices.Clone(columns[Fold(name)]), func(i int) bool {
			cell := string(line.Cells[i])
			return h.wanted[i] || cell != name && slices.Contains(want, cell)
		})
		if len(matches) == 0 {
			missing = append(missing, name)
			continue
		}
		h.Found++
		h.names[matches[0]], h.wanted[matches[0]] = name, true
		if len(matches) > 1 {
			h.Problem = fmt.Errorf("%s has the column %q twice, as columns %d and %d; rename or remove one. It has %s",
				h.title(), name, matches[0]+1, matches[1]+1, h.list())
		}
	}
	h.Complete = len(missing) == 0
	switch {
	case line.Broken != "":
		h.Problem = fmt.Errorf("%s: %s", h.title(), line.Broken)
	case len(missing) > 0:
		h.Problem = fmt.Errorf("%s has no column %s; it has %s", h.title(), Quote(missing), h.list())
	}

	seen := map[string]int{}
	for i, cell := range line.Cells {
		if h.names[i] != "" {
			continue
		}
		base := string(cell)
		if base == "" {
			base = unnamed(i)
		}
		name := base
		for taken[name] {
			seen[base]++
			name = fmt.Sprintf("%s (%d)", base, seen[base]+1)
		}
		h.names[i], taken[name] = name, true
	}
	return h
}

func unnamed(column int) string { return "column " + strconv.Itoa(column+1) }

func (h *Header) title() string {
	if h.Line.Place.Number == 0 {
		return "the setting columns"
	}
	return "the header in " + h.Line.Place.String()
}

func (h *Header) list() string {
	var names []string
	for _, cell := range h.Line.Cells {
		if isFilled(cell) {
			names = append(names, string(cell))
		}
	}
	return Quote(names)
}

// Quote lists names for a message, which stays short however many and long they are.
func Quote(names []string) string {
	const most = 40
	if len(names) == 0 {
		return "none"
	}
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}
