"""Start a local run again and again, each time ended by SIGKILL, until one gets to the end."""

import os
import random
import signal
import threading
from functools import partial

from research_runner.agent import driver
from research_runner.checkpoints import AsyncResilientPostgresSaver as Saver
from tests.support.local import Local

RANDOM_KILLS = 15


def run_under_kills(local: Local, when: str) -> tuple[int, str]:
    """Returns how many were killed, and the report.

    `after` kills when a checkpoint is committed; `before`, when a step's work is done and its checkpoint is
    not; `random:SEED`, at seeded moments.
    """
    when, _, seed = when.partition(":")
    moments = random.Random(seed)
    for kills in range(200):
        delay = moments.uniform(0.01, 0.12) if seed and kills < RANDOM_KILLS else None
        with local.start(partial(_arm, when, delay)) as runner:
            done = local.finish(runner)
        if done.code != -signal.SIGKILL:
            return kills, done.report
    raise AssertionError("no run got to the end")


def _die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def _arm(when: str, delay: float | None) -> None:
    put, drive, saved = Saver.aput, driver.drive, []

    async def deadly_put(*args):
        if when == "before" and saved:
            _die()
        saved.append(await put(*args))
        if when == "after":
            _die()
        return saved[-1]

    async def timed_drive(*args, **options):
        if delay is not None:
            threading.Timer(delay, _die).start()
        return await drive(*args, **options)

    Saver.aput, driver.drive = deadly_put, timed_drive
