package figures

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// narrow drops, by their keys alone, lines that cannot name the records which the tests ask for. The joins then read the
// records of the rest, and not of all. If asked to, it copies the rest, so that each join need not find them again.
func (p *plan) narrow(tests []test, copied bool) error {
	var terms []string
	for _, t := range tests {
		if t.Is == nil || slices.Contains(t.Is, "") || !p.maps(t.field.by) {
			continue
		}
		keys, err := p.keysOf(t)
		if err != nil {
			return err
		}
		terms = append(terms, fmt.Sprintf("trim(LEADING '0' FROM x.%s) IN (%s)", ledger.Column(t.field.by.Name), strings.Join(keys, ", ")))
	}
	if terms == nil {
		return nil
	}
	query := "SELECT x.* FROM " + p.lines + " x WHERE " + strings.Join(terms, " AND ")
	var err error
	if p.lines = "(" + query + ")"; copied {
		p.lines, err = p.session.Keep(query)
	}
	return err
}

// keysOf returns as SQL, less their leading zeros, at least the keys by which the feed's lines can pass a test.
func (p *plan) keysOf(t test) ([]string, error) {
	keys, source := []string{"NULL"}, p.feed.SourceOf(t.field.by.Name)
	add := func(key model.Reference) {
		if key.Source == source {
			keys = append(keys, ledger.Literal(strings.TrimLeft(key.Key, "0")))
		}
	}
	var ids []model.GoldenID
	for _, value := range t.Is {
		meanings, err := p.identify(t.field.names, value)
		if err != nil {
			return nil, err
		}
		for _, meaning := range meanings {
			if id := model.ParseGoldenID(t.field.names.Name, meaning); id != 0 {
				ids = append(ids, id)
			} else {
				add(model.ParseReference(meaning))
			}
		}
	}
	err := p.Tx.KeysAt(p.Tx.Head.Revision, ids, func(v *store.Version) {
		for _, member := range v.Members {
			add(member.Reference)
		}
	})
	return keys, err
}
