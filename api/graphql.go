package api

import (
	"encoding/json"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/gin-gonic/gin"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/graph"
)

// serveGraphQL writes an answer only when it is whole, so that a slow client holds no view.
func serveGraphQL(executor *graph.Executor) gin.HandlerFunc {
	return func(c *gin.Context) {
		ctx := c.Request.Context()
		body := json.NewDecoder(http.MaxBytesReader(c.Writer, c.Request.Body, maxBodyBytes))
		body.UseNumber()
		var request graphql.RawParams
		if err := body.Decode(&request); err != nil {
			fault := shape.FaultOf(ctx, shape.Invalid(`the body must be JSON such as {"query": "{ revision }"}: %w`, err))
			c.PureJSON(fault.Status, graphql.Response{Errors: gqlerror.List{graph.Error(fault)}})
			return
		}
		response, ran := executor.Run(ctx, callerOf(ctx), &request)
		status := http.StatusOK
		if !ran {
			status = http.StatusUnprocessableEntity
		}
		c.PureJSON(status, response)
	}
}
