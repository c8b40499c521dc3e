"""A thread that starts from another's checkpoint, copied as the operator copies it."""

import asyncio
import os
from unittest.mock import patch

import pytest

from research_core.store import forks, runs
from research_core.store.database import Database
from research_runner.local import inputs


def checkpoints(local):
    return local.rows("thread_id, checkpoint_id", "checkpoints", "ORDER BY checkpoint_id")


def fork(local, name, source, checkpoint):
    local.name = name
    _, _, task, _, profile, _, out = local.command()
    with patch.dict(os.environ, local.env):
        job = inputs.read(task, profile, out)

    async def work(conn):
        budget = job.profile.budget_for(job.task.spec.budget)
        await runs.register(conn, job.task, thread_id=job.thread_id, installation=None, budget=budget)
        brief = await forks.brief_of(conn, job.thread_id)
        await forks.fork(conn, job.thread_id, source=source, checkpoint=checkpoint, brief=brief)

    async def main():
        async with Database(local.database_url) as database:
            await database.run(work, repeatable_read=True)

    asyncio.run(main())
    local.forget_calls()
    saved = [url for (url,) in local.rows("url", "pages")]
    done = local.run_here()
    assert done.status["phase"] == "Succeeded", done.log
    assert not {local.web.url + path for path in local.web.targets("page")} & set(saved)
    assert done.status["usage"]["tokens"] == sum(local.model.billed)
    assert done.status["progress"]["steps"] == local.model.kinds().count("research")
    return done


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("quick", "quick"),
        pytest.param("quick", "deep", marks=pytest.mark.slow),
        pytest.param("deep", "quick", marks=pytest.mark.slow),
    ],
)
def test_a_fork_from_any_checkpoint_ends_in_a_report_and_pays_only_for_itself(local, before, after):
    local.model.parallel = 2
    local.spec["depth"] = before
    assert local.run_here().code == 0
    local.spec["depth"] = after
    for n, (source, checkpoint) in enumerate(checkpoints(local)):
        fork(local, f"fork-{n}", source, checkpoint)


def test_a_follow_up_of_a_follow_up_reuses_the_first_pages(local):
    sources = local.run_here().evidence["sources"]
    for n, prompt in enumerate(["In which version was it added?", "And what is its unit?"]):
        earlier, local.spec["prompt"] = local.spec["prompt"], prompt
        assert fork(local, f"follow-up-{n}", *checkpoints(local)[-1]).evidence["sources"] == sources
        assert earlier in local.model.calls[0].text
        assert local.web.calls == []
