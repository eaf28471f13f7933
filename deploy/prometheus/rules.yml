# Alert rules for Prometheus. They expect "nayose" in the name of the job that scrapes a hub, and a job for each hub.
# Shared figures go through max, since two replicas' samples overlap for a moment when one takes over from the other.
groups:
  - name: nayose
    rules:
      - alert: NayoseDown
        expr: max by (job) (up{job=~".*nayose.*"}) == 0 or absent(up{job=~".*nayose.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica answers a scrape."
          description: "The hub or its database is down, or the scraper's token has ended. Read the hub's log."

      - alert: NayoseReplicaDown
        expr: up{job=~".*nayose.*"} == 0 and on (job) max by (job) (up) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer a scrape."
          description: "Read its log."

      - alert: NayoseNotReady
        expr: nayose_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready."
          description: "Its log has the cause, under \"not ready\"."

      - alert: NayoseSharedMetricsMissing
        expr: max by (job) (nayose_ready) unless on (job) nayose_survey_success == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The figures that replicas share are missing, so their alerts cannot fire."
          description: "Scrape every replica, and read their logs."

      - alert: NayoseServerErrors
        expr: |-
          sum by (job) (rate(nayose_http_requests_total{status=~"5..", route!="GET /readyz"}[5m]))
            / sum by (job) (rate(nayose_http_requests_total{route!~"GET /(readyz|healthz|metrics)"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of requests fail."
          description: "500 is in the log under the request's ID. 503 is overload or an outage."

      - alert: NayoseSlowReads
        expr: |-
          histogram_quantile(0.99, sum by (job, route, le) (
            rate(nayose_http_request_duration_seconds_bucket{route=~"POST /graphql|GET /api/v1/crosswalk/.*"}[5m]))) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of {{ $labels.route }} take more than 2 s."
          description: "Look at the pools and the CPU."

      - alert: NayosePoolExhausted
        expr: rate(nayose_db_wait_seconds_total{pool=~".*_read"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests queue for the pool {{ $labels.pool }} of {{ $labels.instance }}."
          description: "Look for long downloads and a slow database, or add a replica."

      - alert: NayoseConfigurationUnapplied
        expr: max by (job) (nayose_configuration_unapplied) == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Loads wait for a configuration to be applied."
          description: "Run nayose plan, then nayose apply."

      - alert: NayoseBacklogStuck
        expr: max by (job, feed) (nayose_feed_oldest_pending_seconds) > 900
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A load of {{ $labels.feed }} has waited over 15 minutes."
          description: "Run nayose load list."

      - alert: NayoseLoadsFailing
        expr: sum by (job, feed) (increase(nayose_loads_total{outcome="failed"}[15m])) > 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Loads of {{ $labels.feed }} keep failing in the hub."
          description: "Run nayose alert list."

      - alert: NayoseLoadRefused
        expr: sum by (job, feed) (increase(nayose_loads_total{outcome="refused"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A load of {{ $labels.feed }} was refused in the last hour."
          description: "Run nayose load list."

      - alert: NayoseLoadHeld
        expr: max by (job, feed) (nayose_feed_loads{status="held"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A load of {{ $labels.feed }} is held."
          description: "Release or discard it."

      - alert: NayoseRowsQuarantined
        expr: |-
          sum by (job, feed) (increase(nayose_load_rows_total{outcome="quarantined"}[1h]))
            / sum by (job, feed) (increase(nayose_load_rows_total[1h])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the rows of {{ $labels.feed }} are quarantined."
          description: "Read the load's quarantine."

      - alert: NayoseFeedLate
        expr: max by (job, feed) (nayose_feed_late_deliveries) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A delivery of {{ $labels.feed }} has not come."
          description: "Ask its source."

      - alert: NayoseSubscriberBehind
        expr: |-
          max by (job, subscriber) (nayose_subscriber_lag_seconds) > 900
            unless max by (job, subscriber) (nayose_subscriber_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subscriber }} is over 15 minutes behind."
          description: "Run nayose subscriber list."

      - alert: NayoseTargetFailing
        expr: max by (job, target) (nayose_target_failing) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Files do not reach {{ $labels.target }}."
          description: "Run nayose target list."

      - alert: NayosePullTroubled
        expr: max by (job, pull) (nayose_pull_troubles) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The pull {{ $labels.pull }} cannot take all that it should."
          description: "Run nayose pull list."

      - alert: NayoseJobsStuck
        expr: max by (job, kind) (nayose_jobs_oldest_due_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A job of the kind {{ $labels.kind }} has waited over 15 minutes to start."
          description: "Add a replica, or look for a job that does not end."

      - alert: NayoseAlertUnanswered
        expr: max by (job, priority) (nayose_alerts{state="open", priority=~"high|critical"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "An alert of {{ $labels.priority }} priority has not been acknowledged."
          description: "Run nayose alert list."

      - alert: NayoseReviewBacklog
        expr: max by (job, entity) (nayose_review_doubts) > 1000
        for: 4h
        labels: {severity: info}
        annotations:
          summary: "Over 1,000 doubts about {{ $labels.entity }} wait for a steward."
          description: "Work through the review queue, or mend the match rules."
