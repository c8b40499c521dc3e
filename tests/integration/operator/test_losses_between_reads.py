"""A failover loses rows after the operator has seen them, and before it acts on them."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from research_core.api.settings import Settings
from research_core.api.task import ResearchTask
from research_core.store.database import Database
from research_operator.task import forks, reports
from research_operator.task.observed import Observed


@pytest.fixture
def source(installation, runners):
    installation.wait(installation.create("source"), "Succeeded")
    return ResearchTask.model_validate(installation.get("source"))


@pytest.fixture
async def context(installation):
    """A stand-in for the operator's context, with the real database."""

    async def get(kind, namespace, name):
        return installation.get(name, kind, namespace=namespace)

    async with Database(installation.database_url) as database:
        settings = Settings.model_validate(installation.settings)
        yield SimpleNamespace(database=database, settings=settings, kube=SimpleNamespace(get=get))


async def test_a_report_that_is_gone_is_not_taken_for_a_malformed_one(installation, source, context):
    installation.sql("DELETE FROM research.reports WHERE thread_id = %s", source.metadata.uid)
    assert await reports.publish(context, source, source.metadata.uid) is None


@pytest.mark.parametrize(
    ("table", "refresh", "reason"),
    [("reports", True, "NothingToRefresh"), ("checkpoints", False, "SourceNotFound")],
)
async def test_a_fork_never_starts_from_less_than_its_source_was_seen_to_have(
    installation, source, context, monkeypatch, table, refresh, reason
):
    async def find_and_lose(*args):
        found = await find(*args)
        installation.sql(f"DELETE FROM research.{table} WHERE thread_id = %s", source.metadata.uid)
        return found

    find, now = forks.thread_of, datetime.now(UTC)
    monkeypatch.setattr(forks, "thread_of", find_and_lose)
    metadata = source.metadata.model_copy(update={"name": "fork", "uid": f"fork-{table}"})
    spec = {"from": {"task": "source", "refresh": refresh}}
    task = ResearchTask.model_validate({"metadata": metadata, "spec": spec})
    seen = Observed(task=task, settings=context.settings, reachable_since=now)

    assert await forks.copy(context, seen, now) is None
    assert not installation.sql("SELECT 1 FROM research.runs WHERE thread_id = %s", metadata.uid)
    assert (await forks.copy(context, seen, now)).state.reason == reason
