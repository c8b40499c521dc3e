"""Every Prometheus metric. Only the leader counts anything."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (1, 5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600)
_OWNER = ("namespace", "profile")

LEADER = Gauge("research_leader", "1 on the replica that holds the Lease")
DATABASE_UP = Gauge("research_database_up", "1 while the leader can use Postgres, and runners can connect")
DATABASE_UNAVAILABLE = Gauge(
    "research_database_unavailable", "1 for the cause, while that is not so", ("cause",)
)
TASKS = Gauge("research_tasks", "Tasks by phase", ("namespace", "phase"))
STALLED = Gauge("research_tasks_stalled", "Unfinished tasks that wait for an admin", ("namespace", "reason"))
FINISHED = Counter("research_tasks_finished_total", "Tasks that finished", (*_OWNER, "phase", "reason"))
QUEUE_WAIT = Histogram(
    "research_queue_wait_seconds", "Time from joining the queue to a slot", ("namespace",), buckets=_SECONDS
)
DURATION = Histogram(
    "research_task_duration_seconds", "Time from the first pod to the end", ("phase",), buckets=_SECONDS
)
ATTEMPTS = Counter("research_attempts_total", "Runner pods made, by what called for them", ("cause",))
TOKENS = Counter("research_tokens_total", "Model tokens", (*_OWNER, "direction"))
COST = Counter("research_cost_total", "The cost of those tokens at the profile's price", _OWNER)
CLAIMS = Counter("research_claims_total", "Cited claims of published reports", (*_OWNER, "verdict"))
NOTIFICATIONS = Counter("research_notifications_total", "Webhook posts", ("outcome",))
RECONCILE_ERRORS = Counter("research_reconcile_errors_total", "Reconciles that failed", ("kind",))
