"""The operator's configuration file. The chart renders it from the Helm values of the same names."""

from typing import Literal

from pydantic import Field

from research_core.api.base import Model
from research_core.api.budget import Duration, seconds
from research_core.api.profile import Endpoint, PodSettings, Profile

Isolation = Literal["role", "shared"]
RolePassword = Literal["verifier", "plain"]
LogFormat = Literal["text", "json"]


class Timing(Model):
    """How long the operator waits. The defaults suit production."""

    drain: Duration = "30s"
    """How long a stopping runner may take to finish its step."""
    hang: Duration = "90s"
    """How long a runner may go without a heartbeat before it is replaced."""
    crash_backoff: Duration = "2s"
    """The wait after a first crash. It doubles with each further one."""
    node_loss: Duration = "60s"
    """How long a runner stays on a node that is unreachable or not ready."""
    orphan_grace: Duration = "24h"
    """How long a thread whose task is gone is kept before the sweeper removes it."""
    sweep: Duration = "10m"
    """The time between sweeps."""
    stall: Duration = "2m"
    """How long a pod that cannot start keeps its slot while other tasks wait."""
    lease: Duration = "15s"
    """How long a standby waits for a silent leader."""

    @property
    def late_seconds(self) -> float:
        """The age of a heartbeat at which the operator starts to watch it, and to look for a cause."""
        return min(seconds(self.hang) / 3, 10)


class Settings(Model):
    installation: str = "research-operator"
    """Names this installation in Postgres, and its Lease and health ConfigMap."""
    namespace: str = "default"
    """Where the operator keeps its Lease and health ConfigMap."""
    runner_image: str
    """The runner's image, with its tag."""
    pull_policy: Literal["Always", "IfNotPresent", "Never"] = "IfNotPresent"
    """The pull policy of that image."""
    isolation: Isolation = "role"
    """role: each task logs in as its own role. shared: every runner holds the operator's login."""
    role_password: RolePassword = "verifier"
    """How a task's password reaches Postgres. plain, which Neon needs, sends it as it is, over TLS only."""
    max_concurrent_tasks: int = Field(default=20, ge=0)
    """The most tasks that run at once."""
    max_concurrent_tasks_per_namespace: int = Field(default=20, ge=0)
    """The most tasks that run at once in one namespace."""
    watch_namespaces: list[str] = []
    """The namespaces to serve. Empty: all."""
    log_format: LogFormat = "text"
    """The form of the operator's and the runners' logs."""
    gateway_url: Endpoint | None = None
    """The address at which people open the gateway, for the links in Slack messages."""
    runner: PodSettings = Field(default_factory=PodSettings)
    """Settings for all runner pods. A profile's `pod` adds to them."""
    timing: Timing = Field(default_factory=Timing)
    """How long the operator waits."""
    profiles: dict[str, Profile] = {}
    """The profiles that tasks may name."""
