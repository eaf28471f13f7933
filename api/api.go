// Package api serves a hub over HTTP: REST, GraphQL and the console.
package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/graph"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// maxBodyBytes limits every body but an upload.
const maxBodyBytes = 256 << 10

// open are the only routes of the APIs that need no token. They hold no data.
var open = []string{"/healthz", "/readyz"}

func init() {
	gin.SetMode(gin.ReleaseMode)
	huma.DefaultArrayNullable = false
}

// Handler serves the hub. A route needs a signed-in subject unless it is listed as open.
func Handler(h *hub.Hub, limits Limits) http.Handler {
	router := gin.New()
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	router.UseEscapedPath, router.UnescapePathValues = true, false
	metrics := newMetrics()
	limited := limit(limits)
	router.Use(metrics.observe, recoverPanic, setHeaders)
	mountConsole(router, h, limited)
	router.Use(authenticate(h), limited, unescapeParameters)

	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/readyz", func(c *gin.Context) {
		if h.Ready(c.Request.Context()) != nil {
			c.String(http.StatusServiceUnavailable, "not ready\n")
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
	router.GET("/metrics", metrics.serve())
	router.POST("/graphql", serveGraphQL(graph.New()))
	mountREST(router)
	router.NoRoute(func(c *gin.Context) {
		refuse(c, shape.NotFound("there is no such path; %s lists them", basePath+openAPIPath))
	})
	router.NoMethod(func(c *gin.Context) {
		writeFault(c, shape.Fault{Status: http.StatusMethodNotAllowed, Message: "this path takes " + c.Writer.Header().Get("Allow")})
	})
	return router
}

func setHeaders(c *gin.Context) {
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
}

// recoverPanic breaks the connection if part of an answer has gone, so that it cannot pass for a whole one.
func recoverPanic(c *gin.Context) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			refuse(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	c.Next()
}

// unescapeParameters stands in for gin's own unescaping, which would turn the + in a key into a space.
func unescapeParameters(c *gin.Context) {
	for i, parameter := range c.Params {
		c.Params[i].Value, _ = url.PathUnescape(parameter.Value) // An escaped path is always valid.
	}
}

// refuse ends a request with an error: as RFC 9457 has it or, if the answer has begun, by breaking the connection.
func refuse(c *gin.Context, err error) { writeFault(c, shape.FaultOf(c.Request.Context(), err)) }

func writeFault(c *gin.Context, fault shape.Fault) {
	if c.Writer.Written() {
		panic(http.ErrAbortHandler)
	}
	if fault.Status == http.StatusUnauthorized {
		challenge(c)
	}
	adviseRetry(c.Writer.Header(), fault)
	c.Abort()
	c.Header("Content-Type", problemType)
	c.Status(fault.Status)
	_ = json.NewEncoder(c.Writer).Encode(problem(fault)) // It fails only if the client has gone.
}

// adviseRetry says when to come back after a fault that passes.
func adviseRetry(header http.Header, fault shape.Fault) {
	switch fault.Status {
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "5")
	}
}
