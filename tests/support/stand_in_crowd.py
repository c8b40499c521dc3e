"""Stand-in runners by the thousand. They write a runner's rows at a runner's pace, from one shared pool."""

import random
import threading
import time
from typing import Self

from psycopg_pool import ConnectionPool

from tests.support.kubelet import Sandbox
from tests.support.stand_in_runner import StandInRunner

HEARTBEAT_SECONDS = 2
SHORTEST_STEP, LONGEST_STEP = 1, 19


class StandInCrowd:
    """A runtime for the stand-in kubelet, and a context manager. Its runners work until `finish` is set."""

    def __init__(self, database_url: str) -> None:
        self.finish = threading.Event()
        self.commits: list[tuple[str, int, float]] = []
        """Each checkpoint's thread and step, and `time.perf_counter()` from before its commit."""
        self._pool = ConnectionPool(database_url, kwargs={"autocommit": True}, min_size=8, open=False)

    def __enter__(self) -> Self:
        self._pool.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def __call__(self, sandbox: Sandbox) -> StandInRunner:
        return StandInRunner(sandbox, self._work, pool=self._pool)

    def _work(self, runner: StandInRunner) -> None:
        pauses = random.Random(runner.launch.task.partition("/")[2])
        beat_at, step = time.monotonic() + HEARTBEAT_SECONDS, 0
        while not self.finish.is_set():
            step_ends = time.monotonic() + pauses.uniform(SHORTEST_STEP, LONGEST_STEP)
            while beat_at < step_ends:
                time.sleep(max(beat_at - time.monotonic(), 0))
                runner.update_holder()
                beat_at = time.monotonic() + HEARTBEAT_SECONDS
            time.sleep(max(step_ends - time.monotonic(), 0))
            step += 1
            self.commits.append((runner.thread_id, step, time.perf_counter()))
            runner.checkpoint()
        runner.finish()
