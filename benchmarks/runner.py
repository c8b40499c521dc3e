"""What one run costs in storage, time, memory and connections. Both sides run as local processes."""

import contextlib
import gzip
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.figures import Figure
from benchmarks.workload import BASELINE, Workload, manual_pages
from hack.demo import manual
from tests.support import crowd
from tests.support.local import Local
from tests.support.model import StandInModel
from tests.support.postgres import Postgres
from tests.support.processes import Process
from tests.support.web import StandInWeb

_SIZE = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"


@dataclass(frozen=True)
class Cost:
    megabytes: float
    turn_milliseconds: list[float]
    peak_mib: float


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(found[1]) / 1024 if (found := re.search(r"VmHWM:\s*(\d+)", status)) else 0


@contextlib.contextmanager
def _servers(pages: Sequence[bytes]) -> Iterator[tuple[Postgres, Workload]]:
    with Postgres() as postgres, StandInModel() as model, StandInWeb() as web:
        yield postgres, Workload(model, web, pages)


def _run(postgres: Postgres, load: Workload, *, ours: bool, pages: int, searches: int = 1) -> Cost:
    url = postgres.create_database()
    load.set(searches=searches, pages=pages)
    with tempfile.TemporaryDirectory() as folder:
        if ours:
            local = Local(Path(folder), url, load.model, load.web)
            local.spec, local.profile = {"prompt": load.prompt}, load.profile("127.0.0.1")
            process = Process(local.command(), Path(folder, "log"), env=local.env)
        else:
            command = [sys.executable, "-P", BASELINE]
            process = Process(command, Path(folder, "log"), env=load.baseline_env(url, "thread"))
        peak = 0.0
        while process.running:
            with contextlib.suppress(OSError, psutil.Error):
                family = [process.pid, *(child.pid for child in psutil.Process(process.pid).children())]
                peak = max(peak, sum(map(peak_mib, family)))
            time.sleep(0.05)
        assert process.returncode == 0, process.output()[-2000:]
    assert len(load.turn_times) == searches + pages + 1, "the run did not read every page"
    turns = [1000 * (later - earlier) for earlier, later in pairwise(load.turn_times[searches:])]
    return Cost(float(postgres.sql(_SIZE, url=url)[0][0]) / 1e6, turns, peak)


def growth(repeats: int) -> Iterator[Figure]:
    with _servers(manual_pages(200)) as servers:
        hundred, theirs = _run(*servers, ours=True, pages=100), _run(*servers, ours=False, pages=100)
        yield Figure("Postgres after 100 pages", "MB", [hundred.megabytes], 1 / 15, [theirs.megabytes])
        long = [_run(*servers, ours=True, pages=200) for _ in range(min(repeats, 3))]
        yield Figure(
            "Postgres after 200 pages, against 100",
            "MB",
            [r.megabytes for r in long],
            2.3,
            [hundred.megabytes],
        )
        late, early = ([ms for run in long for ms in run.turn_milliseconds[at - 10 : at]] for at in (200, 20))
        yield Figure("A turn at page 200, against page 20", "ms", late, 1.5, early)
        turns = theirs.turn_milliseconds
        yield Figure(
            "The baseline's turn at page 100, against page 20", "ms", turns[90:100], None, turns[10:20]
        )


def memory(repeats: int, articles: Path | None) -> Iterator[Figure]:
    if articles:
        pages = [gzip.decompress(file.read_bytes()) for file in sorted((articles / "html").glob("*.html.gz"))]
    else:
        pages = sorted((file.read_bytes() for file in manual.FOLDER.glob("*.html")), key=len)[-90:]
    kind = "articles" if articles else "pages of the manual"
    with _servers(pages) as (postgres, load):
        load.prompt = f"What do these articles say? {' '.join(load.urls)}"
        for name, ours, limit in (("Runner's", True, 220), ("Baseline's", False, None)):
            peaks = [
                _run(postgres, load, ours=ours, pages=len(pages)).peak_mib for _ in range(min(repeats, 3))
            ]
            yield Figure(f"{name} peak memory on {len(pages)} {kind}", "MiB", peaks, limit)


def connections(repeats: int) -> Iterator[Figure]:
    with Postgres() as postgres:
        most = [_most_connections(postgres) for _ in range(min(repeats, 3))]
    yield Figure(f"Peak while {crowd.RESEARCHERS} researchers wait on the model", "connections", most, 1)


def _most_connections(postgres: Postgres) -> int:
    """Through three heartbeats."""
    with StandInModel() as model, StandInWeb() as web, tempfile.TemporaryDirectory() as folder:
        local, seen = Local(Path(folder), postgres.create_database(), model, web), []
        crowd.when_all_researchers_wait(
            local, lambda: seen.extend(crowd.sessions_through_heartbeats(postgres, local, beats=3))
        )
        assert local.run().report
    return max(map(len, seen))
