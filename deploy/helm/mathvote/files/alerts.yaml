# Prometheus alerts for a scrape job named mathvote that covers both services. The chart puts its
# own job and namespace in that one's place.
groups:
  - name: mathvote-service
    rules:
      - alert: MathvoteDown
        # The orchestrator reports two parts, and a replica serves only while it has both.
        expr: absent(min without (part) (mathvote_ready{job="mathvote"}) == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No orchestrator is ready.
          description: Callers get no answers. An orchestrator's /readyz names what it lacks.
      - alert: MathvoteReplicaNotReady
        expr: mathvote_ready{job="mathvote"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An orchestrator cannot use its {{ $labels.part }}.
          description: The log of {{ $labels.instance }} has the cause.
      - alert: MathvoteRequestsFailing
        expr: |
          sum by (namespace, job) (rate(mathvote_requests_total{job="mathvote", code=~"INTERNAL|UNAVAILABLE"}[5m]))
            / sum by (namespace, job) (rate(mathvote_requests_total{job="mathvote"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail through no fault of the caller."
          description: The log has each one's cause, under its request_id.
      - alert: MathvoteOverloaded
        expr: |
          sum by (namespace, job) (rate(mathvote_requests_total{job="mathvote", reason="SERVER_BUSY"}[5m]))
            / sum by (namespace, job) (rate(mathvote_requests_total{job="mathvote"}[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are refused for lack of room."
          description: Add orchestrators, or executors if programs are queued.
      - alert: MathvoteEventLoopLagging
        expr: histogram_quantile(0.99, rate(mathvote_event_loop_lag_seconds_bucket{job="mathvote"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An orchestrator makes every caller wait.
          description: Its event loop is over 100 ms late. See whether {{ $labels.instance }} is at its CPU limit.

  - name: mathvote-answers
    rules:
      - alert: MathvoteToolUnavailable
        expr: |
          sum by (namespace, job, tool) (rate(mathvote_attempts_total{job="mathvote", outcome="unavailable"}[5m]))
            / sum by (namespace, job, tool) (rate(mathvote_attempts_total{job="mathvote"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Votes are being taken without the tool {{ $labels.tool }}.
          description: Its model or the executors fail. The log has the cause.
      - alert: MathvoteVotesUndecided
        # Below one vote in a minute, the share is noise.
        expr: |
          sum by (namespace, job) (rate(mathvote_decisions_total{job="mathvote", decision=~"none|tie_break"}[1h]))
            / (sum by (namespace, job) (rate(mathvote_decisions_total{job="mathvote"}[1h])) > 1 / 60) > 0.25
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of votes end with no majority."
          description: The model or the questions may have changed.

  - name: mathvote-stores
    rules:
      - alert: MathvoteQuotasDegraded
        expr: mathvote_quotas_degraded{job="mathvote"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An orchestrator cannot reach Valkey.
          description: Meanwhile a tenant can get its whole limits from {{ $labels.instance }} alone.
      - alert: MathvoteUsageUnsaved
        expr: mathvote_usage_unsaved{job="mathvote"} > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Usage records are held only in memory.
          description: Mend Valkey or the disk, and do not restart {{ $labels.instance }} until they are saved.
      - alert: MathvoteJobStoreDown
        expr: mathvote_job_store_up{job="mathvote"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An orchestrator cannot reach the job store.
          description: Jobs wait, and {{ $labels.instance }} refuses calls for files and batches.
      - alert: MathvoteTenantsFileBroken
        expr: mathvote_tenants_file_ok{job="mathvote"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The latest change to tenants, a revocation too, is not in force.
          description: The log of {{ $labels.instance }} says what is wrong with the file.

  - name: mathvote-executors
    rules:
      - alert: MathvoteProgramsQueued
        expr: mathvote_executor_queued{job="mathvote"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Programs keep waiting for an executor.
          description: Add executors, or give {{ $labels.instance }} more memory if that is all reserved.
      - alert: MathvoteZygoteDied
        expr: increase(mathvote_executor_zygote_deaths_total{job="mathvote"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: An executor lost a process from which it forks runs.
          description: Look for out-of-memory kills on the node of {{ $labels.instance }}.
