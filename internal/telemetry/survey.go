package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A Survey is how the whole hub stood at one moment. Its maps are by names in the configuration, but for Jobs and Alerts.
type Survey struct {
	// Whole is false if some part could not be read, and is left out.
	Whole       bool
	Took        time.Duration
	Revision    int64
	Feeds       map[string]Feed
	Subscribers map[string]Subscriber
	Targets     map[string]Target
	Pulls       map[string]Pull
	// Jobs is by kind, and Alerts by priority.
	Jobs   map[string]Jobs
	Alerts map[string]Alerts
	// Doubts is by entity.
	Doubts   map[string]int64
	HeldActs int64
	// Unapplied says that loads wait for apply.
	Unapplied bool
}

// A Feed is how one feed's deliveries stand.
type Feed struct {
	Pending, Held, Refused, Late int
	// PendingSince is zero if none is pending, and Last if none has been applied.
	PendingSince, Last time.Time
}

// A Subscriber is how far one is behind.
type Subscriber struct {
	Behind          int64
	Lag             time.Duration
	Failing, Paused bool
}

// A Target is how far one is behind. Behind is zero if it is not.
type Target struct {
	Behind             time.Time
	Waiting, Unwritten int
	Failing            bool
}

// A Pull is how one's last run went. Ended is zero if it has had none.
type Pull struct {
	Ended             time.Time
	Waiting, Troubles int
}

// Jobs counts the unfinished jobs of one kind. Due is since when the first that could start has waited, or zero.
type Jobs struct {
	Running, Waiting, Retrying int
	Due                        time.Time
}

// Alerts counts the unresolved alerts of one priority.
type Alerts struct{ Open, Acknowledged int }

var (
	surveyWhole = describe("nayose_survey_success", "Whether all of the shared figures could be read. Only the replica that reports them has it.")
	surveyTook  = describe("nayose_survey_duration_seconds", "Time taken to read the shared figures.")
	revision    = describe("nayose_revision", "The hub's newest revision.")
	unapplied   = describe("nayose_configuration_unapplied", "Whether loads wait for nayose apply.")

	feedLoads  = describe("nayose_feed_loads", "Loads that are pending, held or refused.", "feed", "status")
	feedOldest = describe("nayose_feed_oldest_pending_seconds", "How long the feed's next pending load has waited, or 0.", "feed")
	feedLate   = describe("nayose_feed_late_deliveries", "Expected deliveries that have not come.", "feed")
	feedLast   = describe("nayose_feed_last_load_timestamp_seconds", "When the last applied load was received.", "feed")

	subscriberBehind  = describe("nayose_subscriber_behind_changes", "Changes that wait for a subscriber.", "subscriber")
	subscriberLag     = describe("nayose_subscriber_lag_seconds", "The age of the oldest change that waits for a subscriber, or 0.", "subscriber")
	subscriberFailing = describe("nayose_subscriber_failing", "Whether a subscriber's receiver is away or refuses an event.", "subscriber")
	subscriberPaused  = describe("nayose_subscriber_paused", "Whether a subscriber is paused.", "subscriber")

	targetLag       = describe("nayose_target_lag_seconds", "The age of the oldest change that has not reached a target, or 0.", "target")
	targetWaiting   = describe("nayose_target_waiting_files", "Files that were made for a target and have not arrived.", "target")
	targetUnwritten = describe("nayose_target_unwritten_records", "Records that cannot be written in a target's format.", "target")
	targetFailing   = describe("nayose_target_failing", "Whether a target's last run failed.", "target")

	pullLast     = describe("nayose_pull_last_run_timestamp_seconds", "When a pull's last run ended, or 0.", "pull")
	pullWaiting  = describe("nayose_pull_waiting_files", "Files that a pull has seen and cannot take yet.", "pull")
	pullTroubles = describe("nayose_pull_troubles", "Troubles that a pull's last run met.", "pull")

	jobs       = describe("nayose_jobs", "Jobs that are running, waiting or to be tried again.", "kind", "state")
	jobsOldest = describe("nayose_jobs_oldest_due_seconds", "How long the first job that could start has waited, or 0.", "kind")
	alerts     = describe("nayose_alerts", "Unresolved alerts.", "priority", "state")
	doubts     = describe("nayose_review_doubts", "Pairs of records in the review queue.", "entity")
	heldActs   = describe("nayose_review_held_acts", "Stewards' acts that wait for approval.")
)

// Describe implements prometheus.Collector. It describes nothing, since a part that could not be read is left out.
func (*Survey) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s *Survey) Collect(out chan<- prometheus.Metric) {
	out <- gauge(surveyWhole, flag(s.Whole))
	out <- gauge(surveyTook, s.Took.Seconds())
	if s.Whole {
		out <- gauge(revision, s.Revision)
		out <- gauge(unapplied, flag(s.Unapplied))
		out <- gauge(heldActs, s.HeldActs)
	}
	for name, f := range s.Feeds {
		out <- gauge(feedLoads, f.Pending, name, "pending")
		out <- gauge(feedLoads, f.Held, name, "held")
		out <- gauge(feedLoads, f.Refused, name, "refused")
		out <- gauge(feedOldest, age(f.PendingSince), name)
		out <- gauge(feedLate, f.Late, name)
		out <- gauge(feedLast, timestamp(f.Last), name)
	}
	for name, sub := range s.Subscribers {
		out <- gauge(subscriberBehind, sub.Behind, name)
		out <- gauge(subscriberLag, sub.Lag.Seconds(), name)
		out <- gauge(subscriberFailing, flag(sub.Failing), name)
		out <- gauge(subscriberPaused, flag(sub.Paused), name)
	}
	for name, t := range s.Targets {
		out <- gauge(targetLag, age(t.Behind), name)
		out <- gauge(targetWaiting, t.Waiting, name)
		out <- gauge(targetUnwritten, t.Unwritten, name)
		out <- gauge(targetFailing, flag(t.Failing), name)
	}
	for name, p := range s.Pulls {
		out <- gauge(pullLast, timestamp(p.Ended), name)
		out <- gauge(pullWaiting, p.Waiting, name)
		out <- gauge(pullTroubles, p.Troubles, name)
	}
	for kind, j := range s.Jobs {
		out <- gauge(jobs, j.Running, kind, "running")
		out <- gauge(jobs, j.Waiting, kind, "waiting")
		out <- gauge(jobs, j.Retrying, kind, "retrying")
		out <- gauge(jobsOldest, age(j.Due), kind)
	}
	for priority, a := range s.Alerts {
		out <- gauge(alerts, a.Open, priority, "open")
		out <- gauge(alerts, a.Acknowledged, priority, "acknowledged")
	}
	for entity, n := range s.Doubts {
		out <- gauge(doubts, n, entity)
	}
}

func age(since time.Time) float64 {
	if since.IsZero() {
		return 0
	}
	return max(time.Since(since).Seconds(), 0)
}

func timestamp(at time.Time) int64 { return max(at.Unix(), 0) }
