package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
)

// limited serves the same hub under other limits, with routes of the test's own.
func (s *site) limited(limits Limits, routes map[string]gin.HandlerFunc) *site {
	router := Handler(s.hub, limits).(*gin.Engine)
	for path, handler := range routes {
		router.GET(basePath+path, handler)
	}
	again := *s
	again.server = httptest.NewServer(router)
	s.Cleanup(again.server.Close)
	return &again
}

func TestRateIsLimitedForEachSubject(t *testing.T) {
	s := emptySite(t).limited(Limits{Rate: 3, Timeout: time.Minute, LongTimeout: time.Minute}, nil)
	eager, calm := s.as("viewer"), s.as("viewer")
	answered := 0
	for ; ; answered++ {
		a := eager.get("/revision")
		if a.status == http.StatusOK && answered < 500 {
			continue
		}
		if a.is(http.StatusTooManyRequests).says("3 requests a second"); a.header.Get("Retry-After") != "1" || answered < 3 {
			t.Errorf("after %d answers, the refusal has %v", answered, a.header)
		}
		break
	}
	calm.get("/revision").is(http.StatusOK)
}

func TestTimeLimitCancelsTheRequest(t *testing.T) {
	stuck := func(c *gin.Context) {
		<-c.Request.Context().Done()
		refuse(c, context.Canceled)
	}
	s := emptySite(t).limited(Limits{Rate: 100, Timeout: 200 * time.Millisecond, LongTimeout: 300 * time.Millisecond},
		map[string]gin.HandlerFunc{"/stuck": stuck, "/reports/stuck": stuck})
	admin := s.as("admin")
	admin.get("/stuck").is(http.StatusServiceUnavailable).says("limit of 200ms")
	admin.get("/reports/stuck").is(http.StatusServiceUnavailable).says("limit of 300ms")
}

func TestDownloadsAtOnceAreLimited(t *testing.T) {
	entered, leave := make(chan struct{}), make(chan struct{})
	s := emptySite(t).limited(DefaultLimits, map[string]gin.HandlerFunc{"/reports/slow": func(*gin.Context) {
		entered <- struct{}{}
		<-leave
	}})
	admin, done := s.as("admin"), make(chan answer)
	start := func(c client, n int) {
		for range n {
			go func() { done <- c.get("/reports/slow") }()
			<-entered
		}
	}
	start(admin, maxDownloads)
	refused, others := admin.get("/exports/route"), s.as("admin").get("/exports/route")
	workbooks := []answer{admin.get("/refills/workbook"), admin.get("/reconciliations/any/workbook")}
	start(s.as("admin"), maxAllDownloads-maxDownloads)
	crowded, read := s.as("admin").get("/exports/route"), admin.get("/revision")
	close(leave)
	for range maxAllDownloads {
		(<-done).is(http.StatusOK)
	}
	refused.is(http.StatusTooManyRequests).says("admin-0 already has 8 downloads")
	for _, a := range workbooks {
		a.is(http.StatusTooManyRequests)
	}
	crowded.is(http.StatusTooManyRequests).says("the server already has 12 downloads")
	read.is(http.StatusOK)
	others.is(http.StatusOK)
	admin.get("/exports/route").is(http.StatusOK)
}
