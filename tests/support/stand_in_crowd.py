"""Stand-in runners by the thousand. They write a runner's rows at a runner's pace, from one shared pool."""

import itertools
import random
import threading
import time
from typing import NamedTuple, Self

from psycopg_pool import ConnectionPool

from tests.support.kubelet import Sandbox
from tests.support.stand_in_runner import StandInRunner

_HEARTBEAT_SECONDS, _HEARTBEAT_BATCHES = 2, 20
_SHORTEST_STEP, _LONGEST_STEP = 1, 19


class Commit(NamedTuple):
    thread_id: str
    step: int
    began: float
    """By `time.perf_counter()`."""


class StandInCrowd:
    """A runtime for the stand-in kubelet, and a context manager. Its runners work until `finish` is set."""

    def __init__(self, database_url: str) -> None:
        self.finish = threading.Event()
        self.commits: list[Commit] = []
        self._runners: list[StandInRunner] = []
        self._pool = ConnectionPool(database_url, kwargs={"autocommit": True}, min_size=8, open=False)
        self._closed, self._heart = threading.Event(), threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._pool.open()
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._heart.join()
        self._pool.close()

    def __call__(self, sandbox: Sandbox) -> StandInRunner:
        self._runners.append(runner := StandInRunner(sandbox, self._work, pool=self._pool))
        return runner

    def _work(self, runner: StandInRunner) -> None:
        pauses = random.Random(runner.launch.task.partition("/")[2])  # the namespace differs between runs
        for step in itertools.count(1):
            time.sleep(pauses.uniform(_SHORTEST_STEP, _LONGEST_STEP))
            if self.finish.is_set():
                break
            self.commits.append(Commit(runner.thread_id, step, time.perf_counter()))
            runner.checkpoint()
        runner.finish()

    def _beat(self) -> None:
        """Each runner's row is written as often as a real one's, but many share a statement."""
        statement = "UPDATE research.holders SET heartbeat = now() WHERE thread_id = ANY(%s)"
        began = time.monotonic()
        for tick in itertools.count():
            if self._closed.wait(began + tick * _HEARTBEAT_SECONDS / _HEARTBEAT_BATCHES - time.monotonic()):
                return
            batch = self._runners[tick % _HEARTBEAT_BATCHES :: _HEARTBEAT_BATCHES]
            with self._pool.connection() as connection:
                connection.execute(statement, [[it.thread_id for it in batch if it.returncode is None]])
