"""The orchestrator's Prometheus metrics. No label holds anything that a caller wrote."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("mathvote_requests", "Calls, by how they ended.", ["tenant", "code", "reason"])
SECONDS = Histogram(
    "mathvote_request_seconds",
    "Time to reach a verdict.",
    buckets=(0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 40, 80, 160),
)
DECISIONS = Counter("mathvote_decisions", "Votes, by how they were decided.", ["decision"])
ATTEMPTS = Counter("mathvote_attempts", "Attempts: answered, or a cause.", ["tool", "outcome"])
TOKENS = Counter("mathvote_tokens", "Model tokens used.", ["tenant", "kind"])
RUN_CPU = Counter("mathvote_run_cpu_seconds", "Processor time of tenants' programs.", ["tenant"])
VERDICTS = Counter("mathvote_verdicts", "Checks, by their verdict.", ["verdict"])
IN_FLIGHT = Gauge("mathvote_in_flight", "Problems being solved.")
CAPACITY = Gauge("mathvote_capacity", "Problems that this replica takes at once.")
WAITING = Gauge("mathvote_waiting_bytes", "Memory held by requests that wait or run.")
WAITING_LIMIT = Gauge("mathvote_waiting_bytes_limit", "The budget for that memory.")
LOOP_LAG = Histogram(
    "mathvote_event_loop_lag_seconds",
    "How late the event loop woke a timer.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
USAGE_UNSAVED = Gauge("mathvote_usage_unsaved", "Usage records that a fault keeps in memory.")
READY = Gauge("mathvote_ready", "Whether a part that this replica needs is usable.", ["part"])
QUOTAS_LOCAL = Gauge("mathvote_quotas_degraded", "1 while Valkey is down and limits are local.")
TENANTS_FILE_OK = Gauge("mathvote_tenants_file_ok", "0 while the tenants' file is broken.")
