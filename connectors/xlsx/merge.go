package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// maxMerges is the most merged ranges that a sheet may have.
const maxMerges = 5_000_000

// A merge is a range of merged cells. Rows count from 1 and columns from 0.
type merge struct{ top, bottom, left, right int }

type openMerge struct {
	merge
	first cell
}

var mergeTag = regexp.MustCompile(`^(?:\w+:)?mergeCell\s[^>]*?\bref\s*=\s*["']([$\w]+):([$\w]+)["']`)

// findMerges returns a sheet's merges, from the top down. They follow the rows, so it skims the whole part, which also
// proves its checksum before any row is believed.
func findMerges(part io.Reader) ([]merge, error) {
	merges := []merge{}
	for in := bufio.NewReaderSize(part, 64<<10); ; {
		tag, err := in.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
			return merges, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, damaged(err)
		}
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		if match := mergeTag.FindSubmatch(tag); match != nil {
			left, top, firstErr := excelize.CellNameToCoordinates(string(match[1]))
			right, bottom, lastErr := excelize.CellNameToCoordinates(string(match[2]))
			if err := cmp.Or(firstErr, lastErr); err != nil {
				return nil, damaged(err)
			}
			merges = append(merges, merge{min(top, bottom), max(top, bottom), min(left, right) - 1, max(left, right) - 1})
		}
		if len(merges) > maxMerges {
			return nil, fmt.Errorf("it has more than the limit of %d merged ranges; unmerge them", maxMerges)
		}
	}
}

// spreadMerges makes the row what a person sees. A merged value stands in the first column of its range, and holds for
// each row of it that has something else to say. What lies hidden under it is dropped.
func (s *sheet) spreadMerges() error {
	row := int(s.line.Place.Number)
	s.open = slices.DeleteFunc(s.open, func(m openMerge) bool { return m.bottom < row })
	for ; len(s.waiting) > 0 && s.waiting[0].top <= row; s.waiting = s.waiting[1:] {
		m := openMerge{merge: s.waiting[0]}
		if m.top == row && m.left < len(s.cells) {
			m.first = s.cells[m.left]
			m.first.value = bytes.Clone(m.first.value)
		}
		if m.bottom >= row {
			s.open = append(s.open, m)
		}
	}

	covered := 0
	for _, m := range s.open {
		if covered += m.right - m.left + 1; covered > table.MaxColumns {
			return errors.New("merged cells overlap")
		}
		from := m.left
		if m.top == row {
			from++
		}
		clear(s.cells[min(from, len(s.cells)):min(m.right+1, len(s.cells))])
	}
	s.widest = max(s.widest, len(s.open))
	s.line.MergedFrom = 0
	if !slices.ContainsFunc(s.cells, func(c cell) bool { return len(c.value) > 0 || c.flaw != "" }) {
		return nil
	}
	for _, m := range s.open {
		if m.top == row {
			continue
		}
		s.line.MergedFrom = cmp.Or(s.line.MergedFrom, int64(m.top))
		c := s.cellAt(m.left)
		*c = m.first
		// An amount that is repeated would be counted twice. A number with leading zeros is a key.
		if c.kind == connectors.Number && (c.value[0] != '0' || bytes.IndexByte(c.value, '.') > 0) {
			c.flaw = fmt.Sprintf("the number %s is merged over rows %d to %d, and may be each row's or their sum; unmerge it and fill in each row",
				c.value, m.top, m.bottom)
		}
	}
	return nil
}
