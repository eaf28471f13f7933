package feed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A ValueMap translates a source's codes. It ignores width, case and leading zeros. Where a mapping joins several fields
// with slashes, the longest listed run of leading fields wins, so "702" covers "702/0003".
type ValueMap struct {
	Name    string
	Entries map[string]string
	folded  map[string]string
}

// NewValueMap checks that no two codes are the same to a lookup.
func NewValueMap(name string, entries map[string]string) (*ValueMap, error) {
	m := &ValueMap{name, entries, make(map[string]string, len(entries))}
	for _, code := range slices.Sorted(maps.Keys(entries)) {
		if other, taken := m.folded[fold(code)]; taken && other != entries[code] {
			return nil, model.At(fmt.Errorf("%q differs from another code only in width, case or leading zeros", code), code)
		}
		m.folded[fold(code)] = entries[code]
	}
	return m, nil
}

// lookUp drops parts from the end only of a joined code: one field's "hot/cold" is not "hot".
func (m *ValueMap) lookUp(code string, joined bool) (string, error) {
	if value, ok := m.Entries[code]; ok {
		return value, nil
	}
	for rest := fold(code); ; {
		if value, ok := m.folded[rest]; ok {
			return value, nil
		}
		slash := strings.LastIndexByte(rest, '/')
		if slash < 0 || !joined {
			return "", fmt.Errorf("%q is not in the value map %s; add it there, or correct the row", code, m.Name)
		}
		rest = rest[:slash]
	}
}

// fold returns the form in which codes are compared.
func fold(code string) string { return strings.ToLower(foldWidth(code)) }

// foldWidth is fold, but for case. It allocates nothing for a plain code.
func foldWidth(code string) string {
	plain := func(part string) string { return model.CanonicalKey(strings.TrimSpace(part)) }
	if code = norm.NFKC.String(code); !strings.Contains(code, "/") {
		return plain(code)
	}
	parts := strings.Split(code, "/")
	for i, part := range parts {
		parts[i] = plain(part)
	}
	return strings.Join(parts, "/")
}
