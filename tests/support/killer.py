"""Run a runner command again and again, each time ended by SIGKILL, until one gets to the end.

    python -m tests.support.killer after|before|random:SEED local TASK.yaml ...

`after` kills when a checkpoint is committed; `before`, when a step's work is done and its checkpoint is
not; `random`, at seeded moments. Each run is a fork of this process, so only the first pays for the
imports. The last line says how many were killed.
"""

import os
import random
import signal
import sys
import threading

from research_runner import main
from research_runner.agent import driver
from research_runner.checkpoints import AsyncResilientPostgresSaver as Saver

RANDOM_KILLS = 15


def die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def arm(when: str, delay: float | None) -> None:
    put, drive, saved = Saver.aput, driver.drive, []

    async def deadly_put(*args):
        if when == "before" and saved:
            die()
        saved.append(await put(*args))
        if when == "after":
            die()
        return saved[-1]

    async def timed_drive(*args, **options):
        if delay is not None:
            threading.Timer(delay, die).start()
        return await drive(*args, **options)

    Saver.aput, driver.drive = deadly_put, timed_drive


if __name__ == "__main__":
    when, _, seed = sys.argv[1].partition(":")
    moments = random.Random(seed)
    for kills in range(200):
        delay = moments.uniform(0.02, 0.25) if seed and kills < RANDOM_KILLS else None
        if not (child := os.fork()):
            arm(when, delay)
            main.main(sys.argv[2:])
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != -signal.SIGKILL:
            print(f"\n{kills}")
            sys.exit(code)
    sys.exit("no run got to the end")
