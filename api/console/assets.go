package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"
)

const assetPrefix = Prefix + "assets/"

//go:embed assets
var assets embed.FS

// edition changes with any asset, so that browsers can keep each for ever.
var edition = sync.OnceValue(func() string {
	hash := sha256.New()
	entries, _ := assets.ReadDir("assets") // It is embedded, as its files are.
	for _, entry := range entries {
		content, _ := assets.ReadFile("assets/" + entry.Name())
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func asset(name string) string { return link(assetPrefix+name, "v", edition()) }

func serveAsset(c *gin.Context) {
	// While replicas are being replaced, one may be asked for another's edition.
	if c.Query("v") == edition() {
		c.Header("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(c.Writer, c.Request, assets, "assets/"+c.Param("name"))
}
