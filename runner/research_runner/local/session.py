"""Do for one task what the operator would: migrate, give out an epoch, run it and report."""

import asyncio
import contextlib
import logging
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce

import psycopg

from research_core import domains, logs
from research_core.api.launch import Launch, Tally
from research_core.api.profile import RunnerProfile
from research_core.api.reasons import Reason
from research_core.store import runs, spending
from research_core.store.database import Conn, Database
from research_core.store.retry import DatabaseUnavailable, RetryPolicy, describe
from research_core.store.schema import SchemaTooNew, migrate
from research_core.store.transactions import CommitsLost, Fenced
from research_runner.attempt import attempt, stop_on_signals
from research_runner.errors import Draining, RunFailed
from research_runner.journal.postgres import connect
from research_runner.local.inputs import Job
from research_runner.local.outputs import Outputs

log = logging.getLogger(__name__)

# A database that was never reached is more likely mistyped than failing over.
_AT_FIRST = RetryPolicy(deadline=20)
_AGAIN = "Run the same command to go on."


async def run(job: Job) -> int:
    logs.configure("text")
    for warning in domains.warnings(job.task.spec.sources):
        log.warning("%s", warning)
    outputs = Outputs(job, started=datetime.now(UTC))
    try:
        async with connect(job.database_url, _AT_FIRST) as database:
            await migrate(database)
            database.policy = replace(database.policy, deadline=RetryPolicy.deadline)
            return await _run(job, database, outputs)
    except SchemaTooNew as error:
        return outputs.fail(Reason.STATE_TOO_NEW, str(error))
    except DatabaseUnavailable as outage:
        return outputs.fail(Reason.DATABASE_UNAVAILABLE, f"{describe(outage)}. {_AGAIN}")
    except psycopg.Error as error:
        return outputs.fail(
            Reason.DATABASE_UNAVAILABLE, f"Check DATABASE_URL. Postgres said: {describe(error)}"
        )
    except Exception as error:
        log.exception("the runner crashed")
        return outputs.fail(Reason.RUNNER_CRASHED, f"{type(error).__name__}: {describe(error)}. {_AGAIN}")


async def _run(job: Job, database: Database, outputs: Outputs) -> int:
    spent, stopping = [Tally()], stop_on_signals()
    while True:
        try:
            return await _attempt(job, database, outputs, stopping, spent)
        except CommitsLost as loss:
            log.warning("%s; going on from what is there", loss)


async def _attempt(
    job: Job, database: Database, outputs: Outputs, stopping: asyncio.Event, spent: list[Tally]
) -> int:
    """`spent` has what each earlier attempt knew the run to have spent, and gains this one's."""

    async def claim(conn: Conn) -> int:
        budget = job.profile.budget_for(job.task.spec.budget)
        await runs.register(conn, job.task, thread_id=job.thread_id, installation=None, budget=budget)
        await spending.top_up(conn, job.thread_id, reduce(Tally.at_least, spent))
        return await runs.next_epoch(conn, job.thread_id)

    launch = Launch(
        task=job.task.metadata.name,
        thread_id=job.thread_id,
        epoch=await database.run(claim),
        profile=RunnerProfile(**{name: getattr(job.profile, name) for name in RunnerProfile.model_fields}),
        attachments=list(job.attachments),
    )
    try:
        report = await attempt(database, launch, stopping, local=True, on_end=spent.append)
    except RunFailed as failure:
        await outputs.collect(database, launch.epoch)
        return outputs.fail(failure.reason, failure.message)
    # These leave the folder alone: the process that goes on may be writing to it.
    except Fenced:
        log.error("stopped: another process has taken this run over")
        return 1
    except Draining:
        log.error("stopped: interrupted, or taken over by another process. %s", _AGAIN)
        return 1
    assert report, "a local task never awaits approval"
    with contextlib.suppress(BrokenPipeError):  # as with `| head`
        print(report.markdown, end="", flush=True)
    await outputs.collect(database, launch.epoch)
    await outputs.succeed(database, report)
    return 0
