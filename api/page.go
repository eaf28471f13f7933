package api

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
)

var (
	//go:embed page/index.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/session.js
	sessionScript string
	//go:embed page/graphql.js
	graphQLScript string
	//go:embed page/rest.js
	restScript string
	//go:embed page/page.js
	startScript string
)

// page serves one document, with its style and its scripts, as one module, inside it and allowed by their hashes.
func page() gin.HandlerFunc {
	pageScript := sessionScript + graphQLScript + restScript + startScript
	document := []byte(strings.NewReplacer(
		"<style></style>", "<style>"+pageStyle+"</style>",
		`<script type="module"></script>`, `<script type="module">`+pageScript+"</script>",
	).Replace(pageMarkup))
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'", hashSource(pageStyle), hashSource(pageScript))
	return func(c *gin.Context) {
		c.Header("Content-Security-Policy", policy)
		c.Header("Referrer-Policy", "no-referrer")
		c.Data(http.StatusOK, "text/html; charset=utf-8", document)
	}
}

// hashSource hashes text as a browser does, which is after turning the line ends of a Windows checkout into LF.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
