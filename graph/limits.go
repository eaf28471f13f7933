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
var extraCosts = map[string]int{
	"history": 100, "explain": 100, "quarantine": 100, "record": 100, "totalCount": 1000, "quality": 50_000,
	"writeOffSummary": 25_000, "writeOffBreakdown": 25_000, "writeOffLines": 25_000, "writeOffAdjustments": 25_000, "writeOffExceptions": 25_000,
	"indicatorMonths": 10_000, "indicators": 2000, "groupIndicators": 2000, "sites": 2000,
	"checkClose": 50_000, "movementSums": 25_000, "movementLines": 25_000,
	"refillPlans": 10_000, "refillPlan": 10_000, "machineOutlook": 10_000,
}

// A meter adds up the fields that an operation could return. It stops at the limit, so fragments that multiply each
// other cannot make it run long.
type meter struct {
	variables map[string]any
	cost      int
}

func checkLimits(operation *graphql.OperationContext) gqlerror.List {
	m := meter{variables: operation.Variables}
	if err := m.add(operation.Operation.SelectionSet, 1, 1, 1); err != nil {
		return gqlerror.List{err}
	}
	return nil
}

func refusal(at *ast.Position, code, format string, args ...any) *gqlerror.Error {
	err := gqlerror.ErrorPosf(at, format, args...)
	errcode.Set(err, code)
	return err
}

// add counts selections that could be returned so many times. Within a connection, page is its size.
func (m *meter) add(selections ast.SelectionSet, depth, times, page int) (err *gqlerror.Error) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			err = m.addField(s, depth, times, page)
		case *ast.InlineFragment:
			err = m.addFragment(s.Directives, s.SelectionSet, depth, times, page)
		case *ast.FragmentSpread:
			err = m.addFragment(s.Directives, s.Definition.SelectionSet, depth, times, page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) addFragment(directives ast.DirectiveList, selections ast.SelectionSet, depth, times, page int) *gqlerror.Error {
	if deferred := directives.ForName("defer"); deferred != nil {
		return refusal(deferred.Position, errcode.ValidationFailed, "an answer is sent whole; leave @defer out")
	}
	return m.add(selections, depth, times, page)
}

func (m *meter) addField(field *ast.Field, depth, times, page int) *gqlerror.Error {
	if depth > maxDepth {
		return refusal(field.Position, "TOO_DEEP", "%s is more than %d fields deep; split the query", field.Name, maxDepth)
	}
	if m.cost += times * (1 + extraCosts[field.Name]); m.cost > maxCost {
		return refusal(field.Position, "TOO_COMPLEX",
			"the query could return more than %d fields, since nested page sizes multiply; ask for fewer with first", maxCost)
	}
	switch {
	case field.Definition.Arguments.ForName("first") != nil:
		// A page is read whatever is selected of it.
		size := m.pageSize(field)
		m.cost += times * size
		return m.add(field.SelectionSet, depth+1, times, size)
	case field.Name == "nodes" || field.Name == "edges":
		times *= page
	case field.Definition.Type.Elem != nil:
		times *= unpagedItems
	}
	return m.add(field.SelectionSet, depth+1, times, 1)
}

// pageSize returns how many nodes a connection could hold. A size that is no number, or out of range, is refused when
// the field runs.
func (m *meter) pageSize(field *ast.Field) int {
	size, _ := field.Definition.Arguments.ForName("first").DefaultValue.Value(nil)
	if argument := field.Arguments.ForName("first"); argument != nil {
		if given, _ := argument.Value.Value(m.variables); given != nil {
			size = given
		}
	}
	n, _ := graphql.UnmarshalInt(size)
	return min(max(n, 1), hub.MaxPage)
}
