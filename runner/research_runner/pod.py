"""`research-runner run`: one attempt, as the operator starts it in a pod."""

import contextlib
import logging
import os
from pathlib import Path

from research_core import logs
from research_core.api.launch import Exit, Launch
from research_core.store.database import Database
from research_core.store.retry import DatabaseUnavailable, RetryPolicy, describe
from research_core.store.thread import report
from research_core.store.transactions import Fenced
from research_runner.attempt import attempt, stop_on_signals
from research_runner.errors import Draining, RunFailed

log = logging.getLogger(__name__)


async def run(launch: Launch, database_url: str) -> int:
    logs.configure(launch.log_format)
    if launch.log_format == "json":
        logs.current_task.set(launch.task)
    stopping = stop_on_signals()
    log.info("attempt %d at %s", launch.epoch, launch.task)
    try:
        async with Database(database_url, policy=RetryPolicy(deadline=launch.database_deadline)) as database:
            done = await attempt(database, launch, stopping, local=False)
    except Draining:
        log.info("stopped; the next attempt goes on from here")
    except Fenced as fenced:
        log.info("stopped: %s", fenced)
    except RunFailed as failure:
        return _leave(Exit.FAILED, f"{failure.reason}: {failure.message}")
    except DatabaseUnavailable as outage:
        return _leave(Exit.DATABASE_DOWN, describe(outage))
    except Exception as error:
        log.exception("the runner crashed")
        return _leave(1, f"{type(error).__name__}: {describe(error)}")
    else:
        _show(done, launch)
    return Exit.STOPPED


def _show(done: report.Report | None, launch: Launch) -> None:
    if not done:
        log.info("waiting for approval of the plan")
    elif launch.log_format == "json":
        log.info("%s", done.markdown)
    else:
        print(f"\n{done.markdown}", flush=True)


def _leave(code: int, why: str) -> int:
    log.error("%s", why)
    # The kubelet copies this file into the pod's status. Outside a pod there is none.
    message = Path(os.environ.get("TERMINATION_LOG", "/dev/termination-log"))
    with contextlib.suppress(OSError):
        if "TERMINATION_LOG" in os.environ or message.exists():
            message.write_text(why, encoding="utf-8")
    return code
