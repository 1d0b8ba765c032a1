# For `promtool test rules`. Each alert fires on its fault, and not on the healthy series beside it.
rule_files: [../../deploy/helm/mathvote/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy service, with tenants at their limits and a few hard problems, raises nothing
    interval: 1m
    input_series:
      - {series: 'mathvote_ready{job="mathvote", instance="a", part="model"}', values: 1x120}
      - {series: 'mathvote_ready{job="mathvote", instance="a", part="executor"}', values: 1x20 0 0 1x100}
      - {series: 'mathvote_ready{job="another", instance="b", part="model"}', values: 0x120}
      - {series: 'mathvote_requests_total{job="mathvote", code="OK"}', values: 0+1000x120}
      - {series: 'mathvote_requests_total{job="mathvote", code="INTERNAL"}', values: 0+10x120}
      - {series: 'mathvote_requests_total{job="mathvote", code="RESOURCE_EXHAUSTED", reason="RATE_LIMIT"}', values: 0+500x120}
      - {series: 'mathvote_requests_total{job="mathvote", code="RESOURCE_EXHAUSTED", reason="SERVER_BUSY"}', values: 0+1x120}
      - {series: 'mathvote_event_loop_lag_seconds_bucket{job="mathvote", le="0.1"}', values: 0+999x120}
      - {series: 'mathvote_event_loop_lag_seconds_bucket{job="mathvote", le="1"}', values: 0+1000x120}
      - {series: 'mathvote_event_loop_lag_seconds_bucket{job="mathvote", le="+Inf"}', values: 0+1000x120}
      - {series: 'mathvote_attempts_total{job="mathvote", tool="code", outcome="answered"}', values: 0+100x120}
      - {series: 'mathvote_attempts_total{job="mathvote", tool="code", outcome="program"}', values: 0+20x120}
      - {series: 'mathvote_attempts_total{job="mathvote", tool="code", outcome="unavailable"}', values: 0+1x120}
      - {series: 'mathvote_decisions_total{job="mathvote", decision="majority"}', values: 0+90x120}
      - {series: 'mathvote_decisions_total{job="mathvote", decision="none"}', values: 0+10x120}
      - {series: 'mathvote_decisions_total{job="mathvote", namespace="quiet", decision="none"}', values: 0x60 1x60}
      - {series: 'mathvote_quotas_degraded{job="mathvote"}', values: 0x20 1 1 0x100}
      - {series: 'mathvote_usage_unsaved{job="mathvote"}', values: 0x20 7 9 0x100}
      - {series: 'mathvote_job_store_up{job="mathvote"}', values: 1x20 0 0 1x100}
      - {series: 'mathvote_tenants_file_ok{job="mathvote"}', values: 1x120}
      - {series: 'mathvote_executor_queued{job="mathvote"}', values: 0x20 9x5 0x100}
      - {series: 'mathvote_executor_zygote_deaths_total{job="mathvote"}', values: 1x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: with no orchestrator at all, the service is down
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="MathvoteDown"}', value: 1}]

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'mathvote_ready{job="mathvote", instance="a", part="model"}', values: 0x60}
      - {series: 'mathvote_ready{job="mathvote", instance="a", part="executor"}', values: 1x60}
      - {series: 'mathvote_requests_total{job="mathvote", code="OK"}', values: 0+80x60}
      - {series: 'mathvote_requests_total{job="mathvote", code="UNAVAILABLE"}', values: 0+10x60}
      - {series: 'mathvote_requests_total{job="mathvote", code="RESOURCE_EXHAUSTED", reason="SERVER_BUSY"}', values: 0+10x60}
      - {series: 'mathvote_event_loop_lag_seconds_bucket{job="mathvote", le="0.1"}', values: 0+95x60}
      - {series: 'mathvote_event_loop_lag_seconds_bucket{job="mathvote", le="1"}', values: 0+100x60}
      - {series: 'mathvote_event_loop_lag_seconds_bucket{job="mathvote", le="+Inf"}', values: 0+100x60}
      - {series: 'mathvote_attempts_total{job="mathvote", tool="code", outcome="unavailable"}', values: 0+10x60}
      - {series: 'mathvote_attempts_total{job="mathvote", tool="cot", outcome="answered"}', values: 0+1000x60}
      - {series: 'mathvote_decisions_total{job="mathvote", decision="majority"}', values: 0+60x60}
      - {series: 'mathvote_decisions_total{job="mathvote", decision="none"}', values: 0+20x60}
      - {series: 'mathvote_decisions_total{job="mathvote", decision="tie_break"}', values: 0+20x60}
      - {series: 'mathvote_quotas_degraded{job="mathvote"}', values: 1x60}
      - {series: 'mathvote_usage_unsaved{job="mathvote"}', values: 1+1x60}
      - {series: 'mathvote_job_store_up{job="mathvote"}', values: 0x60}
      - {series: 'mathvote_tenants_file_ok{job="mathvote"}', values: 0x60}
      - {series: 'mathvote_executor_queued{job="mathvote"}', values: 3x60}
      - {series: 'mathvote_executor_zygote_deaths_total{job="mathvote"}', values: 0x55 1x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="MathvoteDown"}', value: 1}
          - {labels: '{alertname="MathvoteReplicaNotReady"}', value: 1}
          - {labels: '{alertname="MathvoteRequestsFailing"}', value: 1}
          - {labels: '{alertname="MathvoteOverloaded"}', value: 1}
          - {labels: '{alertname="MathvoteEventLoopLagging"}', value: 1}
          - {labels: '{alertname="MathvoteToolUnavailable"}', value: 1}
          - {labels: '{alertname="MathvoteVotesUndecided"}', value: 1}
          - {labels: '{alertname="MathvoteQuotasDegraded"}', value: 1}
          - {labels: '{alertname="MathvoteUsageUnsaved"}', value: 1}
          - {labels: '{alertname="MathvoteJobStoreDown"}', value: 1}
          - {labels: '{alertname="MathvoteTenantsFileBroken"}', value: 1}
          - {labels: '{alertname="MathvoteProgramsQueued"}', value: 1}
          - {labels: '{alertname="MathvoteZygoteDied"}', value: 1}
    alert_rule_test:
      - alertname: MathvoteRequestsFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {job: mathvote, severity: critical}
            exp_annotations:
              summary: 10% of requests fail through no fault of the caller.
              description: The log has each one's cause, under its request_id.
