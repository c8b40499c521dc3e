"""Start a local run again and again, each time ended by SIGKILL, until one gets to the end."""

import os
import random
import signal
import threading
from functools import partial

from research_runner.checkpoints import AsyncResilientPostgresSaver as Saver
from tests.support.local import Local

RANDOM_KILLS = 15


def run_under_kills(local: Local, when: str) -> tuple[int, str]:
    """Returns how many were killed, and the report.

    `after` kills when a checkpoint is committed; `before`, when a step's work is done and its checkpoint is
    not; `random:SEED`, at a seeded moment after a run's first checkpoint.
    """
    when, _, seed = when.partition(":")
    moments = random.Random(seed)
    for kills in range(200):
        delay = moments.uniform(0, 0.04) if seed and kills < RANDOM_KILLS else None
        with local.start(partial(_arm, when, delay)) as runner:
            done = local.finish(runner)
        if done.code != -signal.SIGKILL:
            return kills, done.report
    raise AssertionError("no run got to the end")


def _die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def _arm(when: str, delay: float | None) -> None:
    put, saved = Saver.aput, []

    async def deadly_put(*args):
        if when == "before" and saved:
            _die()
        saved.append(await put(*args))
        if when == "after":
            _die()
        if delay is not None and len(saved) == 1:
            threading.Timer(delay, _die).start()
        return saved[-1]

    Saver.aput = deadly_put
