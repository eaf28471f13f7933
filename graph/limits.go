package graph

import (
	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/nayose-mdm/nayose/internal/hub"
)

const (
	// maxTokens also bounds validation, which is quadratic in the fields of a selection.
	maxTokens = 2000
	maxDepth  = 16
	maxCost   = 250_000
	// unpagedItems is the length assumed of a list that has no first, such as a record's keys.
	unpagedItems = 10
)

// extraCosts are of the fields that read the store each time they appear, by name.
var extraCosts = map[string]int{"history": 100, "explain": 100, "quarantine": 100, "record": 100, "quality": 50_000}

// A meter adds up the fields that an operation could return. It stops at the limit, so fragments that multiply each
// other cannot make it run long.
type meter struct {
	variables map[string]any
	cost      int
}

func checkLimits(operation *graphql.OperationContext) gqlerror.List {
	m := meter{variables: operation.Variables}
	if err := m.add(operation.Operation.SelectionSet, 1, 1); err != nil {
		return gqlerror.List{err}
	}
	return nil
}

func refusal(at *ast.Position, code, format string, args ...any) *gqlerror.Error {
	err := gqlerror.ErrorPosf(at, format, args...)
	errcode.Set(err, code)
	return err
}

func (m *meter) add(selections ast.SelectionSet, depth, times int) (err *gqlerror.Error) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			err = m.addField(s, depth, times)
		case *ast.InlineFragment:
			err = m.addFragment(s.Directives, s.SelectionSet, depth, times)
		case *ast.FragmentSpread:
			err = m.addFragment(s.Directives, s.Definition.SelectionSet, depth, times)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) addFragment(directives ast.DirectiveList, selections ast.SelectionSet, depth, times int) *gqlerror.Error {
	if deferred := directives.ForName("defer"); deferred != nil {
		return refusal(deferred.Position, errcode.ValidationFailed, "an answer is sent whole; leave @defer out")
	}
	return m.add(selections, depth, times)
}

func (m *meter) addField(field *ast.Field, depth, times int) *gqlerror.Error {
	if depth > maxDepth {
		return refusal(field.Position, "TOO_DEEP", "%s is more than %d fields deep; split the query", field.Name, maxDepth)
	}
	if m.cost += times * (1 + extraCosts[field.Name]); m.cost > maxCost {
		return refusal(field.Position, "TOO_COMPLEX",
			"the query could return more than %d fields, since nested page sizes multiply; ask for fewer with first", maxCost)
	}
	return m.add(field.SelectionSet, depth+1, times*m.items(field))
}

// items returns how many times a field's selections could be returned.
func (m *meter) items(field *ast.Field) int {
	first := field.Definition.Arguments.ForName("first")
	switch {
	case first != nil:
		// A size that is no number, or out of range, is refused when the field runs.
		size, _ := first.DefaultValue.Value(nil)
		if argument := field.Arguments.ForName("first"); argument != nil {
			if given, _ := argument.Value.Value(m.variables); given != nil {
				size = given
			}
		}
		n, _ := graphql.UnmarshalInt(size)
		return min(max(n, 1), hub.MaxPage)
	case field.Definition.Type.Elem != nil && field.Name != "nodes" && field.Name != "edges":
		return unpagedItems
	}
	return 1
}
