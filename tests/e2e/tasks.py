"""A ResearchTask, as a user sees it through kubectl."""

from collections.abc import Callable
from typing import Any

import yaml

from research_core.api.names import TASK_UID_LABEL
from tests.e2e.servers import PATIENCE
from tests.support.cluster import Cluster
from tests.support.processes import eventually
from tests.support.tools import ROOT

EXAMPLE = ROOT / "examples" / "task.yaml"
Object = dict[str, Any]


class Task:
    """Applies examples/task.yaml, with any changes to its spec."""

    def __init__(self, cluster: Cluster, namespace: str, name: str = "idle-sessions", **spec: Any) -> None:
        self.cluster, self.namespace, self.name = cluster, namespace, name
        example = yaml.safe_load(EXAMPLE.read_bytes())
        cluster.apply(
            example | {"metadata": {"name": name}, "spec": example["spec"] | spec}, namespace=namespace
        )
        self.uid = self.get("researchtask", name)["metadata"]["uid"]

    def kubectl(self, *args: str) -> str:
        return self.cluster.kubectl("-n", self.namespace, *args).stdout

    def get(self, *args: str) -> Object:
        return self.cluster.get(*args, "-n", self.namespace)

    def status(self) -> Object:
        return self.get("researchtask", self.name)["status"]

    def pods(self) -> list[Object]:
        return self.get("pods", "-l", f"{TASK_UID_LABEL}={self.uid}")["items"]

    def until(self, wanted: Callable[[Object], object]) -> Object:
        """Wait for such a status, and fail at once if the task finishes without it."""

        def check() -> Object | None:
            status = self.status()
            if wanted(status):
                return status
            if "completionTime" in status:
                raise RuntimeError(f"{self.name} finished instead: {status}")
            raise AssertionError(status)

        return eventually(check, PATIENCE, interval=0.5, what=f"the status of {self.name}")

    def stalled(self, reason: str) -> str:
        """Wait until the task needs an admin for this reason, and return what it says."""
        status = self.until(lambda status: status.get("reason") == reason)
        [condition] = [condition for condition in status["conditions"] if condition["type"] == "Stalled"]
        assert (condition["status"], condition["reason"]) == ("True", reason)
        return condition["message"]

    def report(self) -> str:
        """Wait for success, and return report.md."""
        status = self.until(lambda status: status.get("phase") == "Succeeded")
        return self.get("configmap", status["report"]["configMap"])["data"]["report.md"]
