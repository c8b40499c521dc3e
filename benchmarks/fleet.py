"""The operator under load: a real API server and Postgres, with stand-in pods that write real checkpoints."""

import contextlib
import random
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles

import psutil
import yaml

from benchmarks.figures import Figure
from benchmarks.meters import StatusWatch, Usage
from benchmarks.runner import peak_mib
from research_core.kube.client import TASKS
from tests.support.control_plane import ControlPlane
from tests.support.installation import Installation, install_crds
from tests.support.postgres import Postgres
from tests.support.processes import eventually, run
from tests.support.stand_in_crowd import StandInCrowd
from tests.support.stand_in_runner import Script, StandInRunner, StandInRunners, finish_at_once

_RUNNING = 200
_VALUES = Path(__file__).parents[1] / "charts/research-operator/values.yaml"


@contextlib.contextmanager
def _installation(script: Script = finish_at_once, running: int = _RUNNING) -> Iterator[Installation]:
    settings = {"maxConcurrentTasks": running, "maxConcurrentTasksPerNamespace": running}
    with ControlPlane() as plane, Postgres(settings={"max_connections": 500}) as postgres:
        install_crds(plane)
        url = postgres.create_database()
        with Installation(plane, url, settings=settings, runtime=StandInRunners(script)) as installation:
            yield installation


def _create(site: Installation, count: int) -> list[str]:
    with ThreadPoolExecutor(8) as threads:
        return list(threads.map(lambda number: site.create(f"task-{number}"), range(count)))


def _status_writes(site: Installation) -> int:
    wanted = ("apiserver_request_total{", 'resource="researchtasks"', 'subresource="status"', 'code="200"')
    lines = site.api.get("/metrics").text.splitlines()
    return sum(int(line.split()[-1]) for line in lines if all(part in line for part in wanted))


def _p95(values: list[float]) -> float:
    return quantiles(values, n=20)[-1]


def status_delay(repeats: int) -> Iterator[Figure]:
    tasks, steps = 20, 15
    all_running = threading.Barrier(tasks)
    committed: dict[tuple[str, int], float] = {}

    def script(runner: StandInRunner) -> None:
        all_running.wait()
        pauses = random.Random(runner.launch.task)
        for step in range(1, steps + 1):
            time.sleep(pauses.uniform(0.5, 1.5))
            committed[runner.thread_id, step] = time.perf_counter()
            runner.checkpoint()
        runner.finish()

    with _installation(script) as site, StatusWatch(site) as watch:
        _create(site, tasks)
        eventually(lambda: watch.count("Succeeded") == tasks, 300)
        time.sleep(3)
        writes = _status_writes(site)
    delays = [watch.shown_at(thread, step) - began for (thread, step), began in committed.items()]
    yield Figure(f"Checkpoint to status with {tasks} running", "s", delays)
    yield Figure("The same, p95", "s", [_p95(delays)], 1)
    yield Figure(f"Of {writes} status writes, those without a change", "writes", [writes - watch.changes], 0)


def _add_finished(site: Installation, count: int) -> None:
    """Copies of a task that really finished, made while the operator is stopped."""
    name = site.create()
    status = site.wait(name, "Succeeded")
    eventually(
        lambda: (
            not site.sql(
                "SELECT 1 FROM pg_roles WHERE starts_with(rolname, 'research_' || %s)", site.uid(name)
            )
        )
    )
    site.operator.stop()

    def add(_: int) -> str:
        task = site.get(site.create())
        path = TASKS.path(site.namespace, task["metadata"]["name"], "status")
        site.request("PUT", path, task | {"status": status | {"threadId": task["metadata"]["uid"]}})
        return task["metadata"]["uid"]

    with ThreadPoolExecutor(4) as threads:
        uids = list(threads.map(add, range(count - 1)))
    site.sql(
        """
        INSERT INTO research.runs
        SELECT (jsonb_populate_record(r, jsonb_build_object('thread_id', uid))).*
        FROM research.runs r, unnest(%s::text[]) uid
        """,
        uids,
    )


def backlog(repeats: int) -> Iterator[Figure]:
    count, ours, theirs, peaks = 5000, [], [], []
    with _installation() as site:
        _add_finished(site, count)
        for _ in range(min(repeats, 3)):
            site.operator.stop()
            began = time.perf_counter()
            run(
                sys.executable, "-P", Path(__file__).with_name("bare_kopf.py"), str(count), env=site.plane.env
            )
            theirs.append(time.perf_counter() - began)
            name = site.create()
            uid, began = site.uid(name), time.perf_counter()
            site.restart_operator()
            eventually(lambda uid=uid: site.kubelet.of_task(uid), 300, interval=0.02)
            ours.append(time.perf_counter() - began)
            site.wait(name, "Succeeded")
            time.sleep(10)
            peaks.append(peak_mib(site.operator.pid))
        before = Usage.of(site)
        time.sleep(30)
        idle = Usage.of(site) - before
    idle_reads = idle.requests["GET"]
    idle_writes = idle.requests.total() - idle_reads
    yield Figure(
        f"Operator's start to a new pod with {count} finished, against a bare listing", "s", ours, 3, theirs
    )
    yield Figure("Its peak memory", "MiB", peaks, 250)
    yield Figure("Its writes in 30 idle seconds, the Lease apart", "writes", [idle_writes], 0)
    yield Figure("Its reads, as it looks for deleted ConfigMaps", "a second", [idle_reads / idle.seconds])
    yield Figure("Its CPU meanwhile", "cores", [idle.cpu["operator"] / idle.seconds])


def _cpu_per_task(count: int) -> tuple[float, float]:
    """Milliseconds of the operator's CPU for a task, and seconds for them all."""
    full, started, lock = threading.Event(), [], threading.Lock()

    def script(runner: StandInRunner) -> None:
        with lock:
            started.append(runner)
            if len(started) == min(count, _RUNNING):
                full.set()
        runner.wait_for(full)
        for _ in range(3):
            runner.checkpoint()
            time.sleep(1)
        runner.finish()

    with _installation(script) as site:
        operator = psutil.Process(site.operator.pid)
        cpu, began = sum(operator.cpu_times()[:2]), time.perf_counter()
        _create(site, count)
        eventually(lambda: site.sql("SELECT count(*) FROM research.reports") == [(count,)], 1800, interval=1)
        eventually(lambda: all(t["status"].get("phase") == "Succeeded" for t in site.all()), 600, interval=2)
        seconds = time.perf_counter() - began
        assert len(started) == count, "a task had a second runner"
        eventually(
            lambda: not site.sql("SELECT 1 FROM pg_roles WHERE rolname ~ '^research_.{8}-'"), 600, interval=1
        )
        return 1000 * (sum(operator.cpu_times()[:2]) - cpu) / count, seconds


def burst(repeats: int) -> Iterator[Figure]:
    few = [_cpu_per_task(100)[0] for _ in range(min(repeats, 3))]
    many, seconds = _cpu_per_task(1000)
    yield Figure(f"1,000 tasks, {_RUNNING} at a time, all Succeeded in", "s", [seconds])
    yield Figure("The operator's CPU a task, against 100 tasks", "ms", [many], 1.3, few)


def crowd(repeats: int, *, tasks: int = 1000, seconds: float = 60, settle: float = 30) -> Iterator[Figure]:
    """Many tasks that all run at once. One run, whatever `repeats` is.

    They are created together. Once the last is Running, the operator has `settle` seconds to work off the
    starts, and is then measured for `seconds`. The delays before that are reported apart, with no target.

    The operator, the API server, etcd and Postgres are real, and each task has its own pod, Secret and role.
    The kubelet and the runners are threads of this process. A runner commits a checkpoint, with a ledger row
    and a journal entry, after a seeded pause of 1 to 19 s: one every 10 s on average. Its heartbeat is
    written every 2 s, in one statement with others'. The runners share eight connections and save no pages,
    and neither Postgres nor etcd syncs to disk. So the operator has the work that real runners would give
    it in their first minutes, while histories are short, and Postgres has less.
    """
    with (
        _installation(running=tasks) as site,
        StandInCrowd(site.database_url) as runners,
        StatusWatch(site) as watch,
    ):
        site.kubelet.runtime, site.kubelet.poll_seconds = runners, 5

        def wait_for_all(phase: str) -> float:
            eventually(lambda: watch.count(phase) == tasks, 900, interval=1, what=f"all to be {phase}")
            return time.perf_counter()

        began = time.perf_counter()
        _create(site, tasks)
        all_running = wait_for_all("Running")
        time.sleep(settle)
        before = Usage.of(site)
        time.sleep(seconds)
        after = Usage.of(site)
        assert watch.count("Running") == tasks, "a task stopped running"
        commits = [it for it in list(runners.commits) if it.began < after.seconds]
        eventually(lambda: all(watch.shown_at(it.thread_id, it.step) for it in commits), 300, interval=1)
        released = time.perf_counter()
        runners.finish.set()
        all_succeeded, peak = wait_for_all("Succeeded"), peak_mib(site.operator.pid)
        assert len(site.kubelet.sandboxes) == tasks, "a task had a second runner"

    early, delays = [], []
    for it in commits:
        (early if it.began < before.seconds else delays).append(
            watch.shown_at(it.thread_id, it.step) - it.began
        )
    used, limit = after - before, yaml.safe_load(_VALUES.read_text())["resources"]["limits"]["memory"]
    yield Figure(f"{tasks:,} tasks, all Running in", "s", [all_running - began])
    yield Figure(f"Checkpoint to status until {settle:g} s after that, p95", "s", [_p95(early)])
    yield Figure(f"Then, at {len(delays) / used.seconds:.0f} checkpoints a second", "s", delays)
    yield Figure("The same, p95", "s", [_p95(delays)], 2)
    for program, cpu in used.cpu.most_common():
        yield Figure(f"CPU meanwhile, {program}", "cores", [cpu / used.seconds])
    yield Figure("The operator's CPU a checkpoint", "ms", [1000 * used.cpu["operator"] / len(delays)])
    yield Figure("Its requests a checkpoint", "requests", [used.requests.total() / len(delays)])
    yield Figure("Each finishes after its current step; all Succeeded in", "s", [all_succeeded - released])
    yield Figure(
        "The operator's peak memory, against the chart's limit", "MiB", [peak], int(limit.removesuffix("Mi"))
    )
