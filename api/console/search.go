package console

import (
	"net/url"
	"slices"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const searchIcon = "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0m-1.8 4.7L21 21"

var (
	searchTab  = &tab{path: Prefix + "search", name: named("Records", "レコード"), open: func(v *hub.View) bool { return v.Entities() != nil }}
	qualityTab = &tab{path: Prefix + "quality", name: named("Quality", "データ品質"), open: searchTab.open}
)

func init() {
	addSection(&section{order: 20, name: named("Records", "マスタ"), icon: searchIcon, tabs: []*tab{searchTab, qualityTab}},
		route{path: searchTab.path, tab: searchTab, show: showSearch},
		route{path: Prefix + "records/:entity/:id", tab: searchTab, show: showRecord, actions: map[string]action{
			model.ActPin: pin, model.ActClear: pin, model.ActUnmerge: unmerge,
		}},
		route{path: qualityTab.path, tab: qualityTab, show: showQuality},
		route{path: failuresPath, tab: qualityTab, show: showFailures},
	)
}

func recordPath(entity, id string) string {
	return Prefix + "records/" + url.PathEscape(entity) + "/" + url.PathEscape(id)
}

// glimpse is how many records of each kind a page shows when it has several kinds.
const glimpse = 8

func showSearch(p *page) (templ.Component, error) {
	entities, limit := p.view.Entities(), glimpse
	if name := p.query("entity"); name != "" {
		entity, err := p.view.Entity(name)
		if entities, limit = []hub.Entity{entity}, pageSize; err != nil {
			return nil, err
		}
	}
	var results []hub.Found
	for _, entity := range entities {
		found, err := p.view.Search(entity.Name, p.query("q"), p.query("after"), limit)
		if err != nil {
			return nil, err
		}
		if len(found.Named)+len(found.Others) > 0 {
			results = append(results, found)
		}
	}
	slices.SortStableFunc(results, func(a, b hub.Found) int { return len(b.Named) - len(a.Named) })
	return p.searchPage(results), nil
}

// telling returns the attributes by which people know records apart: those that are searched, beside the title.
func telling(records []*hub.Record) model.Attributes {
	return slices.DeleteFunc(slices.Clone(records[0].Attributes()), func(a *model.Attribute) bool {
		return !a.Search || !slices.ContainsFunc(records, func(r *hub.Record) bool {
			text := r.Value(a.Name, 0).Text
			return text != "" && text != r.Title()
		})
	})
}

func (p *page) recordHeadings(entity string, attributes model.Attributes) []string {
	headings := []string{p.label(entity)}
	for _, a := range attributes {
		headings = append(headings, p.label(a.Name))
	}
	return append(headings, p.T("Keys", "各システムのコード"))
}
