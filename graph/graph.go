// Package graph answers GraphQL.
package graph

//go:generate go tool gqlgen generate

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/graph/generated"
	"github.com/nayose-mdm/nayose/graph/resolve"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const cachedQueries = 256

// An Executor is safe for concurrent use.
type Executor struct{ executor *executor.Executor }

type roots struct{}

func (roots) Query() generated.QueryResolver       { return resolve.Queries{} }
func (roots) Mutation() generated.MutationResolver { return resolve.Mutations{} }

// New returns an executor with an empty cache of parsed queries.
func New() *Executor {
	e := executor.New(generated.NewExecutableSchema(generated.Config{Resolvers: roots{}}))
	e.SetQueryCache(lru.New[*ast.QueryDocument](cachedQueries))
	e.SetParserTokenLimit(maxTokens)
	e.SetErrorPresenter(present)
	e.SetRecoverFunc(func(ctx context.Context, cause any) error {
		return Error(shape.FaultOf(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack())))
	})
	e.Use(extension.Introspection{})
	return &Executor{e}
}

// Run answers one request, and reports whether it was fit to run. No view is open once it returns.
func (e *Executor) Run(ctx context.Context, caller *hub.Caller, request *graphql.RawParams) (response *graphql.Response, ran bool) {
	ctx, end := resolve.Begin(graphql.StartOperationTrace(ctx), caller)
	defer end()
	operation, errs := e.executor.CreateOperationContext(ctx, request)
	if errs == nil {
		errs = checkLimits(operation)
	}
	if errs != nil {
		for _, err := range errs {
			if err.Extensions["code"] == nil {
				errcode.Set(err, errcode.ValidationFailed)
			}
		}
		return &graphql.Response{Errors: errs}, false
	}
	if operation.Operation.Operation == ast.Mutation {
		shape.Prolong(ctx)
	}
	respond, ctx := e.executor.DispatchOperation(ctx, operation)
	return respond(ctx), true
}

func present(ctx context.Context, err error) *gqlerror.Error {
	placed := graphql.DefaultErrorPresenter(ctx, err)
	if placed.Extensions["code"] != nil {
		return placed
	}
	// A field whose arguments could not be read never reached the hub.
	if field := graphql.GetFieldContext(ctx); field != nil && field.Field.Field != nil && len(field.Field.Arguments) > 0 && field.Args == nil {
		err = shape.Invalid("%s", placed.Message)
	}
	shown := Error(shape.FaultOf(ctx, err))
	shown.Path, shown.Locations = placed.Path, placed.Locations
	return shown
}

// Error returns a fault as GraphQL has it.
func Error(fault shape.Fault) *gqlerror.Error {
	return &gqlerror.Error{Message: fault.Message, Extensions: map[string]any{"code": fault.Code}}
}
