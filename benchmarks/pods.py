"""A task against a Job, as real pods: how soon each completes, and how soon it is back after an eviction."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import psycopg

from benchmarks.figures import Figure
from benchmarks.workload import BASELINE, Workload, manual_pages
from research_core.api.base import API_VERSION
from research_core.api.names import TASK_LABEL
from tests.support.cluster import Cluster
from tests.support.model import StandInModel
from tests.support.postgres import Postgres
from tests.support.processes import eventually
from tests.support.web import StandInWeb

_EVICTIONS = 4
_names = (f"run-{n}" for n in count())


class _Site:
    def __init__(self, cluster: Cluster, postgres: Postgres, load: Workload) -> None:
        self.cluster, self.load, self.namespace = cluster, load, cluster.create_namespace()
        self.url = postgres.create_database()
        values = {"database": {"url": self.url}, "profiles": {"default": load.profile(cluster.host)}}
        cluster.install_chart(values, namespace="benchmark")
        self.kubectl("create", "configmap", "baseline", f"--from-file={BASELINE}")

    def kubectl(self, *args: str, input: str | None = None) -> str:
        return self.cluster.kubectl(*args, "-n", self.namespace, input=input).stdout

    def create(self, kind: str, name: str) -> None:
        task = {"apiVersion": API_VERSION, "kind": "ResearchTask", "spec": {"prompt": self.load.prompt}}
        manifest = (self._job(name) if kind == "job" else task) | {"metadata": {"name": name}}
        self.kubectl("create", "--validate=false", "-f", "-", input=json.dumps(manifest))

    def evict(self, pod: str) -> None:
        body = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}})
        path = f"/api/v1/namespaces/{self.namespace}/pods/{pod}/eviction"
        self.cluster.kubectl("create", "--raw", path, "-f", "-", input=body)

    def newest_pod(self, name: str) -> str:
        order = "--sort-by=.metadata.creationTimestamp"
        return (
            self.kubectl("get", "pods", "-l", f"{TASK_LABEL}={name}", order, "-o", "name")
            .split("/")[-1]
            .strip()
        )

    def _job(self, name: str) -> dict[str, Any]:
        """On the runner's own image, so that both have the same libraries and bytecode."""
        container = {
            "name": "agent",
            "image": self.cluster.runner_image,
            "imagePullPolicy": "IfNotPresent",
            "command": ["python", "/baseline/baseline.py"],
            "env": [
                {"name": key, "value": value} for key, value in self.load.baseline_env(self.url, name).items()
            ],
            "resources": {"requests": {"cpu": "250m", "memory": "256Mi"}},
            "volumeMounts": [{"name": "code", "mountPath": "/baseline"}],
        }
        volume = {"name": "code", "configMap": {"name": "baseline"}}
        pod = {"restartPolicy": "Never", "containers": [container], "volumes": [volume]}
        template = {"metadata": {"labels": {TASK_LABEL: name}}, "spec": pod}
        return {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": template}}


@contextlib.contextmanager
def _site() -> Iterator[_Site]:
    cluster = Cluster()
    with (
        Postgres(cluster.host) as postgres,
        StandInModel(cluster.host) as model,
        StandInWeb(cluster.host) as web,
    ):
        try:
            yield _Site(cluster, postgres, Workload(model, web, manual_pages(200)))
        finally:
            cluster.helm("uninstall", "research", "-n", "benchmark", "--wait", check=False)


def _timed(*steps: Callable[[], object]) -> float:
    began = time.perf_counter()
    for step in steps:
        step()
    return time.perf_counter() - began


def _to_complete(site: _Site, kind: str) -> float:
    name = next(_names)
    seconds = _timed(
        lambda: site.create(kind, name),
        lambda: site.kubectl("wait", f"{kind}/{name}", "--for=condition=Complete", "--timeout=2m"),
    )
    site.kubectl("delete", kind, name)
    eventually(lambda: not site.kubectl("get", "pods", "-o", "name"), 60, interval=0.5)
    return seconds


def _cold_start_and_evictions(site: _Site, kind: str) -> tuple[float, list[float]]:
    """To the first checkpoint that a new pod commits. The evicted pod's last ones do not count."""
    name = next(_names)
    with psycopg.connect(site.url, autocommit=True) as database:

        def latest() -> str | None:
            thread = "SELECT thread_id FROM research.runs WHERE name = %s" if kind == "rt" else "%s"
            query = f"SELECT max(checkpoint_id) FROM {'research' if kind == 'rt' else 'public'}.checkpoints"
            return database.execute(f"{query} WHERE thread_id = ({thread})", [name]).fetchall()[0][0]

        def holds(epoch: int) -> bool:
            query = "SELECT FROM research.holders h JOIN research.runs USING (thread_id)"
            query += " WHERE name = %s AND h.epoch = %s"
            return bool(database.execute(query, [name, epoch]).rowcount)

        def next_checkpoint(attempt: int) -> None:
            if kind == "rt":
                eventually(lambda: holds(attempt), 300, interval=0.02)
            elif attempt > 1:
                time.sleep(2)  # the old pod ends at once, and the Job waits at least ten seconds
            before = latest()
            eventually(lambda: latest() != before, 300, interval=0.02)

        cold = _timed(lambda: site.create(kind, name), lambda: next_checkpoint(1))
        evictions = []
        for attempt in range(2, 2 + _EVICTIONS):
            pod = site.newest_pod(name)
            evictions.append(
                _timed(lambda pod=pod: site.evict(pod), lambda attempt=attempt: next_checkpoint(attempt))
            )
    site.kubectl("delete", kind, name)
    eventually(lambda: not site.kubectl("get", "pods", "-o", "name"), 60, interval=0.5)
    return cold, evictions


def latency(repeats: int) -> Iterator[Figure]:
    with _site() as site:
        site.load.set(searches=3, pages=2)
        pairs = [(_to_complete(site, "rt"), _to_complete(site, "job")) for _ in range(repeats + 1)]
    ours, theirs = zip(*pairs[1:], strict=True)  # the first pair warms the caches
    yield Figure("Apply to Complete", "s", ours, 0.5, theirs)


def eviction(repeats: int) -> Iterator[Figure]:
    with _site() as site:
        site.load.set(searches=0, pages=2)
        for kind in ("rt", "job"):
            _to_complete(site, kind)  # warms the caches, and makes the baseline's tables
        site.load.set(searches=0, pages=200)
        colds, series = zip(*(_cold_start_and_evictions(site, "rt") for _ in range(repeats)), strict=True)
        for n, seconds in enumerate(zip(*series, strict=True), start=1):
            yield Figure(
                f"Eviction {n} to the next checkpoint, against a cold start", "s", seconds, 1.5, colds
            )
        cold, evictions = _cold_start_and_evictions(site, "job")
        for n, took in enumerate(evictions, start=1):
            yield Figure(f"The Job's eviction {n}, against its cold start", "s", [took], None, [cold])
