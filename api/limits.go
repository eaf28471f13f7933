package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/api/console"
	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// Limits bound what one server does for each subject. All must be positive.
type Limits struct {
	// Rate is the requests a second, and also how many may come at once after a quiet second.
	Rate int
	// Timeout ends a read, and LongTimeout a write or a download.
	Timeout, LongTimeout time.Duration
}

// DefaultLimits are above what two cores can serve of lookups, and give an upload its longest wait.
var DefaultLimits = Limits{Rate: 20_000, Timeout: 30 * time.Second, LongTimeout: 2 * time.Hour}

const (
	// A slow download holds a view, and PostgreSQL has 16 connections for views. maxAllDownloads leaves some of them to
	// other reads, and maxDownloads leaves some of those downloads to other subjects.
	maxDownloads, maxAllDownloads = 8, 12
	// maxSubjects is how many subjects' allowances are remembered. The idlest is forgotten first.
	maxSubjects = 65_536
)

// An allowance is what is left to one subject.
type allowance struct {
	requests  *rate.Limiter
	downloads atomic.Int32
}

func isDownload(route string) bool {
	return strings.HasPrefix(route, console.DownloadPrefix) || strings.HasPrefix(route, basePath+"/exports/") ||
		strings.HasPrefix(route, basePath+"/reports/") || strings.HasSuffix(route, "/workbook") || route == basePath+"/loads/:id/file"
}

// limit holds a signed-in subject to the limits.
func limit(limits Limits) gin.HandlerFunc {
	allowances, _ := lru.New[string, *allowance](maxSubjects) // It fails only for a size below one.
	allowanceOf := func(subject string) *allowance {
		if known, ok := allowances.Get(subject); ok {
			return known
		}
		fresh := &allowance{requests: rate.NewLimiter(rate.Limit(limits.Rate), limits.Rate)}
		if raced, ok, _ := allowances.PeekOrAdd(subject, fresh); ok {
			return raced
		}
		return fresh
	}
	var downloads atomic.Int32
	return func(c *gin.Context) {
		route := c.FullPath()
		if slices.Contains(open, route) {
			return
		}
		subject := callerOf(c.Request.Context()).Name()
		left, download := allowanceOf(subject), isDownload(route)
		if !left.requests.Allow() {
			tooMany(c, "%s is over the limit of %d requests a second; wait, then send fewer", subject, limits.Rate)
			return
		}
		if download {
			defer left.downloads.Add(-1)
			if left.downloads.Add(1) > maxDownloads {
				tooMany(c, "%s already has %d downloads under way; wait for one to end", subject, maxDownloads)
				return
			}
			defer downloads.Add(-1)
			if downloads.Add(1) > maxAllDownloads {
				tooMany(c, "the server already has %d downloads under way; wait for one to end", maxAllDownloads)
				return
			}
		}
		ctx, stop := shape.WithTimeLimit(c.Request.Context(), limits.Timeout, limits.LongTimeout)
		defer stop()
		// GraphQL prolongs its own mutations.
		if download || c.Request.Method != http.MethodGet && route != "/graphql" {
			shape.Prolong(ctx)
		}
		c.Request = c.Request.WithContext(ctx)
		c.Next()
	}
}

func tooMany(c *gin.Context, format string, args ...any) {
	refuse(c, &hub.Error{Problem: hub.TooMany, Err: fmt.Errorf(format, args...)})
}
