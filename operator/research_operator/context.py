"""What the leader's parts share."""

from dataclasses import dataclass
from datetime import datetime

from research_core.api.settings import Settings
from research_core.kube.client import Kube
from research_core.store.database import Database
from research_operator.cache import Cache, PackedTask
from research_operator.runtime.lease import Lease
from research_operator.runtime.monitor import Monitor
from research_operator.task.pods import Runner


@dataclass(frozen=True, kw_only=True)
class Context:
    settings: Settings
    kube: Kube
    database: Database
    database_url: str
    lease: Lease
    monitor: Monitor
    tasks: Cache[PackedTask]
    pods: Cache[Runner]

    def now(self) -> datetime:
        """By the API server's clock, like every time in an object, whichever node the operator is on."""
        return self.kube.clock.now()

    def pods_of(self, namespace: str, uid: str) -> tuple[Runner, ...]:
        """A task's pods, oldest first."""
        pods = (entry.value for entry in self.pods.owned_by(namespace, uid))
        return tuple(sorted(pods, key=lambda pod: pod.epoch))
