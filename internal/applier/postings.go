package applier

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// postings lists versions, given in the order of their IDs, under the terms that their last versions lacked. Last
// returns nil where there is none.
func postings(entity *config.Entity, versions []*store.Version, last func(*store.Version) *store.Version) store.Postings {
	p := store.Postings{}
	var texts []string
	for _, v := range versions {
		id, old := uint32(v.ID), last(v)
		if old == nil {
			old = &store.Version{}
			p.Field(index.All).Add("", id)
		}
		if v.Scope != old.Scope {
			p.Field(index.Bottler).Add(index.Cut(v.Scope.Bottler), id)
			p.Field(index.Branch).Add(index.Cut(v.Scope.Branch), id)
		}
		for _, member := range old.Members {
			if !slices.ContainsFunc(v.Members, func(m *model.SourceRecord) bool { return m.ID == member.ID }) {
				p.Field(index.Left).Add(index.RecordTerm(member.ID), id)
			}
		}
		for _, attribute := range entity.Attributes {
			if !attribute.Search && !index.Indexed(attribute) {
				continue
			}
			texts = appendTexts(texts[:0], old.Members, attribute.Name)
			listed := len(texts)
			texts = appendTexts(texts, v.Members, attribute.Name)
			for _, text := range texts[listed:] {
				list(p, attribute, text, id)
			}
		}
	}
	return p
}

// appendTexts appends the values of an attribute, of every source and date, that texts lacks.
func appendTexts(texts []string, members []*model.SourceRecord, attribute string) []string {
	for _, member := range members {
		for _, value := range member.Timeline(attribute) {
			if !slices.Contains(texts, value.Text) {
				texts = append(texts, value.Text)
			}
		}
		for _, pin := range member.Pins {
			if pin.Attribute == attribute && !slices.Contains(texts, pin.Text) {
				texts = append(texts, pin.Text)
			}
		}
	}
	return texts
}

func list(p store.Postings, attribute *model.Attribute, text string, id uint32) {
	for member := range index.Members(attribute, text) {
		if index.Indexed(attribute) {
			p.Field(attribute.Name).Add(index.Term(attribute, member), id)
		}
		if attribute.Search {
			grams := p.Field(index.Text)
			for gram := range index.Grams(index.Searchable(member)) {
				grams.Add(gram, id)
			}
		}
	}
}

// relist lists an entity's whole history afresh, since reads of earlier revisions use the same lists.
func (w *work) relist() error {
	if err := w.Tx.ClearPostings(w.entity.Name); err != nil {
		return err
	}
	const recordsAtOnce = 1 << 16
	for first := model.GoldenID(0); first <= w.Tx.Head.LastGolden; first += recordsAtOnce {
		var versions []*store.Version
		byNumber := map[int64]*store.Version{}
		err := w.Tx.Histories(w.entity.Name, first, first+recordsAtOnce-1, func(v *store.Version) { versions, byNumber[v.Number] = append(versions, v), v })
		if err != nil {
			return err
		}
		lists := postings(w.entity, versions, func(v *store.Version) *store.Version { return byNumber[v.Previous] })
		if err := w.Tx.AddPostings(w.entity.Name, lists, first); err != nil {
			return err
		}
	}
	return nil
}
