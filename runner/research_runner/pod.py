"""`research-runner run`: one attempt, as the operator starts it in a pod."""

import logging
from collections.abc import Callable

from research_core import logs
from research_core.api.launch import Exit, ExitNote, Launch, Tally
from research_core.store.retry import DatabaseUnavailable, RetryPolicy, describe
from research_core.store.thread import report
from research_core.store.transactions import CommitsLost, Fenced
from research_runner import termination
from research_runner.attempt import attempt, stop_on_signals
from research_runner.errors import Draining, RunFailed
from research_runner.journal.postgres import connect

log = logging.getLogger(__name__)


async def run(launch: Launch, database_url: str) -> int:
    logs.configure(launch.log_format)
    if launch.log_format == "json":
        logs.current_task.set(launch.task)
    log.info("attempt %d at %s", launch.epoch, launch.task)
    spent = [Tally()]
    code, error = await _attempt(launch, database_url, spent.append)
    if error:
        log.error("%s", error)
    termination.write(ExitNote(spent=spent[-1]), error)
    return code


async def _attempt(launch: Launch, database_url: str, on_end: Callable[[Tally], None]) -> tuple[int, str]:
    """The exit code, and the error if there is one."""
    stopping = stop_on_signals()
    try:
        async with connect(database_url, RetryPolicy(deadline=launch.database_deadline)) as database:
            done = await attempt(database, launch, stopping, local=False, on_end=on_end)
    except Draining:
        log.info("stopped; the next attempt goes on from here")
    except Fenced as fenced:
        log.info("stopped: %s", fenced)
    except RunFailed as failure:
        return Exit.FAILED, f"{failure.reason}: {failure.message}"
    except CommitsLost as loss:
        return Exit.DATABASE_DOWN, f"{loss}. The next attempt goes on from what is there."
    except DatabaseUnavailable as outage:
        return Exit.DATABASE_DOWN, describe(outage)
    except Exception as error:
        log.exception("the runner crashed")
        return 1, f"{type(error).__name__}: {describe(error)}"
    else:
        _show(done, launch)
    return Exit.STOPPED, ""


def _show(done: report.Report | None, launch: Launch) -> None:
    if not done:
        log.info("waiting for approval of the plan")
    elif launch.log_format == "json":
        log.info("%s", done.markdown)
    else:
        print(f"\n{done.markdown}", flush=True)
