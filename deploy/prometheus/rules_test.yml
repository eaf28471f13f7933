# promtool test rules rules_test.yml. Each case lists all the alerts that fire, so one that fires wrongly fails it too.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: a hub that is down is one alert
    interval: 1m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 0x10}
      - {series: 'up{job="nayose", instance="b"}', values: 0x10}
    promql_expr_test:
      - expr: &firing 'count without (alertstate, job, severity) (ALERTS{alertstate="firing"})'
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {value: 1, labels: '{alertname="NayoseDown"}'}

  - name: one replica is down and another unready
    interval: 1m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 1x70}
      - {series: 'up{job="nayose", instance="b"}', values: 0x20}
      - {series: 'nayose_ready{job="nayose", instance="a"}', values: 0x20}
      - {series: 'nayose_survey_success{job="nayose", instance="a"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: '{alertname="NayoseReplicaDown", instance="b"}'}
          - {value: 1, labels: '{alertname="NayoseNotReady", instance="a"}'}
          - {value: 1, labels: '{alertname="NayoseSharedMetricsMissing"}'}

  - name: a healthy hub, whose shared figures pass from one replica to another
    interval: 1m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 1x70}
      - {series: 'up{job="nayose", instance="b"}', values: 1x70}
      - {series: 'nayose_ready{job="nayose", instance="a"}', values: 1x70}
      - {series: 'nayose_ready{job="nayose", instance="b"}', values: 1x70}
      - {series: 'nayose_survey_success{job="nayose", instance="a"}', values: 1x20}
      - {series: 'nayose_survey_success{job="nayose", instance="b"}', values: _x20 1x50}
      - {series: 'nayose_feed_oldest_pending_seconds{job="nayose", instance="a", feed="f"}', values: 600x20}
      - {series: 'nayose_feed_oldest_pending_seconds{job="nayose", instance="b", feed="f"}', values: _x20 600x50}
      - {series: 'nayose_loads_total{job="nayose", instance="a", feed="f", outcome="applied"}', values: 0+60x70}
      - {series: 'nayose_loads_total{job="nayose", instance="a", feed="f", outcome="refused"}', values: 7x70}
      - {series: 'nayose_load_rows_total{job="nayose", instance="a", feed="f", outcome="applied"}', values: 0+99x70}
      - {series: 'nayose_load_rows_total{job="nayose", instance="a", feed="f", outcome="quarantined"}', values: 0+1x70}
      - {series: 'nayose_subscriber_lag_seconds{job="nayose", instance="a", subscriber="s"}', values: 9000x70}
      - {series: 'nayose_subscriber_paused{job="nayose", instance="a", subscriber="s"}', values: 1x70}
      - {series: 'nayose_alerts{job="nayose", instance="a", priority="high", state="acknowledged"}', values: 1x70}
      - {series: 'nayose_http_requests_total{job="nayose", instance="a", route="POST /graphql", status="200"}', values: 0+100x70}
      - {series: 'nayose_http_requests_total{job="nayose", instance="a", route="POST /graphql", status="500"}', values: 0+1x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 65m
        exp_samples: []

  - name: requests fail and are slow
    interval: 1m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 1x70}
      - {series: 'nayose_http_requests_total{job="nayose", instance="a", route="POST /graphql", status="200"}', values: 0+90x30}
      - {series: 'nayose_http_requests_total{job="nayose", instance="a", route="POST /graphql", status="503"}', values: 0+10x30}
      - {series: 'nayose_http_request_duration_seconds_bucket{job="nayose", instance="a", route="POST /graphql", le="2.048"}', values: 0+90x30}
      - {series: 'nayose_http_request_duration_seconds_bucket{job="nayose", instance="a", route="POST /graphql", le="4.096"}', values: 0+100x30}
      - {series: 'nayose_http_request_duration_seconds_bucket{job="nayose", instance="a", route="POST /graphql", le="+Inf"}', values: 0+100x30}
      - {series: 'nayose_db_wait_seconds_total{job="nayose", instance="a", pool="hub_read"}', values: 0+120x30}
      - {series: 'nayose_db_wait_seconds_total{job="nayose", instance="a", pool="hub_write"}', values: 0+120x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {value: 1, labels: '{alertname="NayoseServerErrors"}'}
          - {value: 1, labels: '{alertname="NayoseSlowReads", route="POST /graphql"}'}
          - {value: 1, labels: '{alertname="NayosePoolExhausted", instance="a", pool="hub_read"}'}

  - name: loads are in trouble
    interval: 1m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 1x70}
      - {series: 'nayose_configuration_unapplied{job="nayose", instance="a"}', values: 1x70}
      - {series: 'nayose_feed_oldest_pending_seconds{job="nayose", instance="a", feed="f"}', values: 0+60x70}
      - {series: 'nayose_loads_total{job="nayose", instance="a", feed="f", outcome="failed"}', values: 0+1x70}
      - {series: 'nayose_loads_total{job="nayose", instance="a", feed="f", outcome="refused"}', values: 0x30 1x40}
      - {series: 'nayose_feed_loads{job="nayose", instance="a", feed="f", status="held"}', values: 1x70}
      - {series: 'nayose_load_rows_total{job="nayose", instance="a", feed="f", outcome="applied"}', values: 0+90x70}
      - {series: 'nayose_load_rows_total{job="nayose", instance="a", feed="f", outcome="quarantined"}', values: 0+10x70}
      - {series: 'nayose_feed_late_deliveries{job="nayose", instance="a", feed="f"}', values: 1x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {value: 1, labels: '{alertname="NayoseConfigurationUnapplied"}'}
          - {value: 1, labels: '{alertname="NayoseBacklogStuck", feed="f"}'}
          - {value: 1, labels: '{alertname="NayoseLoadsFailing", feed="f"}'}
          - {value: 1, labels: '{alertname="NayoseLoadRefused", feed="f"}'}
          - {value: 1, labels: '{alertname="NayoseLoadHeld", feed="f"}'}
          - {value: 1, labels: '{alertname="NayoseRowsQuarantined", feed="f"}'}
          - {value: 1, labels: '{alertname="NayoseFeedLate", feed="f"}'}

  - name: other systems and people are behind
    interval: 1m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 1x70}
      - {series: 'nayose_subscriber_lag_seconds{job="nayose", instance="a", subscriber="s"}', values: 0+60x40}
      - {series: 'nayose_subscriber_paused{job="nayose", instance="a", subscriber="s"}', values: 0x40}
      - {series: 'nayose_target_failing{job="nayose", instance="a", target="t"}', values: 1x40}
      - {series: 'nayose_pull_troubles{job="nayose", instance="a", pull="p"}', values: 1x40}
      - {series: 'nayose_jobs_oldest_due_seconds{job="nayose", instance="a", kind="load"}', values: 0+60x40}
      - {series: 'nayose_alerts{job="nayose", instance="a", priority="high", state="open"}', values: 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {value: 1, labels: '{alertname="NayoseSubscriberBehind", subscriber="s"}'}
          - {value: 1, labels: '{alertname="NayoseTargetFailing", target="t"}'}
          - {value: 1, labels: '{alertname="NayosePullTroubled", pull="p"}'}
          - {value: 1, labels: '{alertname="NayoseJobsStuck", kind="load"}'}
          - {value: 1, labels: '{alertname="NayoseAlertUnanswered", priority="high"}'}

  - name: doubts pile up
    interval: 4m
    input_series:
      - {series: 'up{job="nayose", instance="a"}', values: 1x70}
      - {series: 'nayose_review_doubts{job="nayose", instance="a", entity="machine"}', values: 2000x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 3h
        exp_samples: []
      - expr: *firing
        eval_time: 4h10m
        exp_samples:
          - {value: 1, labels: '{alertname="NayoseReviewBacklog", entity="machine"}'}
