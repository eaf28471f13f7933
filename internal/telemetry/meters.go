// Package telemetry defines a hub's Prometheus metrics. Every label's value is a word of the program or a name in the
// configuration.
package telemetry

import (
	"database/sql"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nayose-mdm/nayose/internal/store"
)

// An Outcome is how an attempt at a load ended.
type Outcome string

// The outcomes. A load that is waiting or has failed is tried again, and so has another outcome later.
const (
	Applied Outcome = "applied"
	Held    Outcome = "held"
	Refused Outcome = "refused"
	Waiting Outcome = "waiting"
	Failed  Outcome = "failed"
)

var rowOutcomes = [...]string{"applied", "unchanged", "skipped", "quarantined"}

// Meters count what one process does, so replicas' figures add up. They are safe for concurrent use.
type Meters struct {
	*prometheus.Registry
	loads, rows *prometheus.CounterVec
	steps       *prometheus.HistogramVec
}

// New returns meters that also report on a store's pools, and on whether the process is ready.
func New(pools func() map[string]sql.DBStats, ready func() bool) *Meters {
	m := &Meters{
		Registry: prometheus.NewRegistry(),
		loads: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "nayose_loads_total", Help: "Attempts at loads, by how they ended.",
		}, []string{"feed", "outcome"}),
		rows: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "nayose_load_rows_total", Help: "Rows of applied loads, by what became of them.",
		}, []string{"feed", "outcome"}),
		steps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nayose_load_step_duration_seconds", Help: "Time that a load spent in a step.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 11),
		}, []string{"feed", "step"}),
	}
	m.MustRegister(m.loads, m.rows, m.steps, prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		out <- gauge(isReady, flag(ready()))
		for pool, stats := range pools() {
			out <- gauge(poolInUse, stats.InUse, pool)
			out <- gauge(poolIdle, stats.Idle, pool)
			out <- gauge(poolLimit, stats.MaxOpenConnections, pool)
			out <- prometheus.MustNewConstMetric(poolWait, prometheus.CounterValue, stats.WaitDuration.Seconds(), pool)
		}
	}))
	return m
}

var (
	isReady   = describe("nayose_ready", "Whether this process's last check of readiness passed.")
	poolInUse = describe("nayose_db_connections_in_use", "Connections that a pool has lent.", "pool")
	poolIdle  = describe("nayose_db_connections_idle", "Connections that a pool keeps open unused.", "pool")
	poolLimit = describe("nayose_db_connections_limit", "The most connections that a pool opens, or 0 for no limit.", "pool")
	poolWait  = describe("nayose_db_wait_seconds_total", "Time spent waiting for a pool's connections.", "pool")
)

// Expect starts feeds' counters at zero, without which Prometheus would miss the first increase of each.
func (m *Meters) Expect(feeds []string) {
	for _, feed := range feeds {
		for _, outcome := range []Outcome{Applied, Held, Refused, Waiting, Failed} {
			m.loads.WithLabelValues(feed, string(outcome))
		}
		m.Rows(&store.Load{Feed: feed})
	}
}

// Load counts an attempt.
func (m *Meters) Load(feed string, outcome Outcome) {
	m.loads.WithLabelValues(feed, string(outcome)).Inc()
}

// Rows counts the rows of a load that has been applied.
func (m *Meters) Rows(l *store.Load) {
	for i, n := range [len(rowOutcomes)]int64{l.Applied, l.Unchanged, l.Skipped, l.Quarantined} {
		m.rows.WithLabelValues(l.Feed, rowOutcomes[i]).Add(float64(max(n, 0)))
	}
}

// Step records how long a step of a load took, if it ran.
func (m *Meters) Step(feed, step string, took time.Duration) {
	if took > 0 {
		m.steps.WithLabelValues(feed, step).Observe(took.Seconds())
	}
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

func gauge[N int | int64 | float64](desc *prometheus.Desc, value N, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func flag(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
