package api

import (
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/console"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// mountConsole gives the console the APIs' limits, and their ways of taking and giving files.
func mountConsole(router *gin.Engine, h *hub.Hub, limit gin.HandlerFunc) {
	console.Mount(router, h, console.Server{
		Limit: limit,
		Receive: func(c *gin.Context) (u hub.Upload, err error) {
			c.Request.Body = steadyBody{http.MaxBytesReader(c.Writer, c.Request.Body, maxUploadBytes), http.NewResponseController(c.Writer)}
			err = readForm(c.Request, &u)
			return u, err
		},
		Attach: func(c *gin.Context, name, format string) io.Writer { return attachment{c, name, format} },
	})
}
