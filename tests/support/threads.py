"""Do to a `Local`'s thread what only the operator does: fork it, and start an attempt as in a pod."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from unittest.mock import patch

from research_core.api.launch import LAUNCH_VARIABLE
from research_core.api.profile import Profile
from research_core.api.task import ResearchTask
from research_core.store import forks, runs, schema
from research_core.store.database import Conn, Database
from research_runner.local import inputs
from tests.support.forked_runner import ForkedRunner
from tests.support.local import Local


def fork(
    local: Local, source: str, checkpoint: str | None = None, *, baseline: forks.Baseline | None = None
) -> None:
    """Copy `source` into the thread that `local.run()` will use."""
    _, _, task, _, profile, _, out, *_ = local.command()
    with patch.dict(os.environ, local.env):
        thread_id = inputs.read(task, profile, out, local.attached).thread_id

    async def work(conn: Conn) -> None:
        await _register(conn, local, thread_id, installation=None)
        cursor = await conn.execute("SELECT brief FROM research.runs WHERE thread_id = %s", [thread_id])
        brief = (await cursor.fetchone())["brief"]
        await forks.fork(
            conn, thread_id, source=source, checkpoint=checkpoint, brief=brief, baseline=baseline
        )

    _after_migrating(local, work)


def refresh(local: Local, *, is_refresh: bool = True) -> None:
    """Make `local` a new task that refreshes or reissues the report of the one that it was."""
    [(source,)] = local.rows("thread_id", "runs")
    local.name += "-r"
    fork(local, source, baseline=forks.Baseline("earlier", is_refresh))
    local.forget_calls()


def attempt(local: Local, thread_id: str) -> None:
    """Run `research-runner run` to its end, with the budget and approval that `local.spec` has now."""
    _after_migrating(local, lambda conn: _register(conn, local, thread_id, installation="test"))
    [(epoch,)] = local.sql(
        "UPDATE research.runs SET epoch = epoch + 1 WHERE thread_id = %s RETURNING epoch", [thread_id]
    )
    launch = {"task": local.name, "threadId": thread_id, "epoch": epoch, "profile": local.profile}
    env = {LAUNCH_VARIABLE: json.dumps(launch), "TERMINATION_LOG": str(local.folder / "termination")}
    with ForkedRunner(["run"], local.folder / f"attempt-{epoch}.log", env=local.env | env) as runner:
        assert runner.wait(240) == 0, runner.output()


async def _register(conn: Conn, local: Local, thread_id: str, *, installation: str | None) -> None:
    task = ResearchTask.model_validate({"metadata": {"name": local.name}, "spec": local.spec})
    budget = Profile.model_validate(local.profile).budget_for(task.spec.budget)
    await runs.register(conn, task, thread_id=thread_id, installation=installation, budget=budget)


def _after_migrating(local: Local, work: Callable[[Conn], Awaitable[None]]) -> None:
    async def main() -> None:
        async with Database(local.database_url) as database:
            await schema.migrate(database)
            await database.run(work, repeatable_read=True)

    asyncio.run(main())
