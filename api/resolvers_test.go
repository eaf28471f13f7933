package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/nayose-mdm/nayose/graph/generated"
)

// literal returns a value for a required argument. The names and IDs are of things that a loaded site has.
func literal(name string, of *ast.Type) string {
	switch {
	case of.Elem != nil:
		return "[]"
	case of.NamedType == "Int":
		return "1"
	case of.NamedType == "ID":
		return `"route-1"`
	case of.NamedType == "WriteOffQuery":
		return `{period: "2026-03"}`
	case name == "time":
		return `"2999-01-01"`
	}
	return `"route"`
}

// operationOn returns the least operation that runs a root field.
func operationOn(schema *ast.Schema, root *ast.Definition, field *ast.FieldDefinition) string {
	var arguments []string
	for _, argument := range field.Arguments {
		if argument.Type.NonNull && argument.DefaultValue == nil || argument.Name == "id" {
			arguments = append(arguments, argument.Name+": "+literal(argument.Name, argument.Type))
		}
	}
	text := field.Name
	if arguments != nil {
		text += "(" + strings.Join(arguments, ", ") + ")"
	}
	if result := schema.Types[field.Type.Name()]; result.Fields.ForName("nodes") != nil {
		text += " { nodes { __typename } }"
	} else if !result.IsLeafType() {
		text += " { __typename }"
	}
	return fmt.Sprintf("%s { %s }", strings.ToLower(root.Name), text)
}

func TestNoResolverIsOpenWithoutAToken(t *testing.T) {
	s := loadedSite(t)
	schema, powerless := generated.NewExecutableSchema(generated.Config{}).Schema(), s.as("partner")
	var answering []string
	for _, root := range []*ast.Definition{schema.Query, schema.Mutation} {
		for _, field := range root.Fields {
			operation := operationOn(schema, root, field)
			for _, stranger := range []client{{s, ""}, {s, "nys_UNKNOWN"}} {
				stranger.ask(operation).is(http.StatusUnauthorized).has("data", null)
			}
			// With a token the same operation runs, and one that no policy speaks of gets nothing from it.
			switch data := powerless.ask(operation).is(http.StatusOK).at("data." + field.Name); data.String() {
			case null, "[]", `{"nodes":[]}`:
			default:
				answering = append(answering, field.Name)
			}
		}
	}
	if slices.Sort(answering); !slices.Equal(answering, []string{"__schema", "latestCursor", "revision", "revisionAt"}) {
		t.Errorf("these answer a subject that may do nothing: %v", answering)
	}
}
