package feed

import (
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Preview is a file's first rows as the feed maps them.
type Preview struct {
	Columns []string
	Rows    [][]string

	feed  *Feed
	limit int
}

// NewPreview starts a preview of up to limit rows.
func (f *Feed) NewPreview(limit int) *Preview {
	p := &Preview{Columns: []string{"key"}, feed: f, limit: limit}
	if f.Type != nil {
		p.Columns = []string{"line_id", "date", "kind"}
	} else if f.ValidFrom != nil || f.ValidTo != nil {
		p.Columns = []string{"key", "valid_from", "valid_to"}
	}
	for _, attribute := range f.Attributes() {
		p.Columns = append(p.Columns, attribute.Name)
	}
	return p
}

// AddMovement copies a movement.
func (p *Preview) AddMovement(m *model.Movement) {
	if len(p.Rows) >= p.limit {
		return
	}
	row := []string{strings.Clone(m.ID), m.Date.String(), m.Kind.Name}
	for i, value := range p.feed.values {
		if cell := m.Cells[i]; value != nil && value.attribute.Numeric() && cell.Set {
			row = append(row, notation.Number{Units: cell.Units, Scale: value.attribute.Places()}.String())
		} else if value != nil {
			row = append(row, strings.Clone(cell.Text))
		}
	}
	p.Rows = append(p.Rows, row)
}

// AddRecords shows each entry by itself, so a delta has only the values that it states.
func (p *Preview) AddRecords(entries []Entry) error {
	history := NewHistory(map[string]*Feed{p.feed.Name: p.feed}, nil)
	for _, entry := range entries[:min(len(entries), p.limit)] {
		record, err := history.Fold(0, entry.Key, []Change{{Feed: p.feed.Name, Body: entry.Body}})
		if err != nil {
			return err
		}
		row := []string{record.Key}
		if p.feed.ValidFrom != nil || p.feed.ValidTo != nil {
			row = append(row, record.Valid.From.String(), record.Valid.To.String())
		}
		for _, attribute := range p.feed.Attributes() {
			var texts []string
			for _, value := range record.Timeline(attribute.Name) {
				if text := strings.ReplaceAll(value.Text, model.ListSeparator, ", "); value.From == 0 {
					texts = append(texts, text)
				} else {
					texts = append(texts, text+" from "+value.From.String())
				}
			}
			row = append(row, strings.Join(texts, "; "))
		}
		p.Rows = append(p.Rows, row)
	}
	return nil
}
