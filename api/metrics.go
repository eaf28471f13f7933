package api

import (
	"log/slog"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "nayose_http_requests_total", Help: "Requests answered, by route and status.",
		}, []string{"route", "status"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nayose_http_request_duration_seconds", Help: "Time taken to answer, by route.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 17),
		}, []string{"route"}),
	}
	m.registry.MustRegister(m.requests, m.latency, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// observe labels by a route's pattern, never by anything that a client chose.
func (m *metrics) observe(c *gin.Context) {
	route, status, start := "unmatched", "aborted", time.Now()
	if c.FullPath() != "" {
		route = c.Request.Method + " " + c.FullPath()
	}
	defer func() {
		took := time.Since(start)
		m.requests.WithLabelValues(route, status).Inc()
		m.latency.WithLabelValues(route).Observe(took.Seconds())
		// A path or a query can hold a record's key or values, so only the pattern is logged.
		slog.LogAttrs(c.Request.Context(), slog.LevelDebug, "answered",
			slog.String("route", route), slog.String("status", status), slog.Int64("ms", took.Milliseconds()))
	}()
	c.Next()
	status = strconv.Itoa(c.Writer.Status())
}

func (m *metrics) serve() gin.HandlerFunc {
	return func(c *gin.Context) {
		hubs, err := callerOf(c.Request.Context()).Metrics(c.Request.Context())
		if err != nil {
			refuse(c, err)
			return
		}
		promhttp.HandlerFor(prometheus.Gatherers{m.registry, hubs}, promhttp.HandlerOpts{}).ServeHTTP(c.Writer, c.Request)
	}
}
