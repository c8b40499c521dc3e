"""A runner needs one connection to Postgres, and its heartbeat is first in line for it."""

import asyncio

import pytest

from research_core.store.retry import RetryPolicy
from research_core.store.schema import migrate
from research_core.store.thread import holder
from research_core.store.transactions import Commits, Fence
from research_runner import ownership, takeover
from research_runner.journal.postgres import PostgresStorage, connect
from tests.support import crowd

THREAD = """
    INSERT INTO research.runs (thread_id, namespace, name, labels, profile, deletion_policy, brief, budget,
                               approval, epoch)
    VALUES ('thread', 'default', 'task', '{}', 'default', 'Delete', '{}', '{}', 'NotRequired', 1);
    INSERT INTO research.holders (thread_id) VALUES ('thread')
"""


@pytest.fixture
async def storage(database_url):
    async with connect(database_url, RetryPolicy()) as database:
        await migrate(database)
        await database.query(THREAD)
        yield PostgresStorage(database, Fence("thread", 1, Commits()))


async def occupy(storage):
    """Start a write that keeps the connection until the event that it returns is set."""
    began, finish = asyncio.Event(), asyncio.Event()

    async def work(conn):
        began.set()
        await finish.wait()

    write = asyncio.create_task(storage.database.run(work, fence=storage.fence))
    await began.wait()
    return write, finish


def test_five_researchers_and_the_heartbeat_share_one_connection(local, postgres, monkeypatch):
    monkeypatch.setattr(ownership, "_BEAT", 0.05)
    seen = []
    crowd.when_all_researchers_wait(
        local, lambda: seen.extend(crowd.sessions_through_heartbeats(postgres, local, beats=2))
    )
    assert local.run_here().report
    assert [len(sessions) for sessions in seen] == [1, 1, 1]
    assert seen[0] == seen[-1]


async def test_a_heartbeat_goes_ahead_of_the_writes_that_wait(storage):
    database, fence = storage.database, storage.fence
    await holder.take(database, fence, silent_for=0)
    write, finish = await occupy(storage)
    queued = [database.query("SELECT waiting FROM research.holders", fence=fence) for _ in range(3)]
    everything = asyncio.gather(*queued, storage.beat(seconds=0, waiting="the beat came first"), write)
    await asyncio.sleep(0.01)
    finish.set()
    assert (await everything)[:3] == [[{"waiting": "the beat came first"}]] * 3


async def test_a_runner_leaves_without_waiting_for_a_write_that_is_stuck(storage, monkeypatch):
    monkeypatch.setattr(takeover, "_RELEASE_SECONDS", 0.01)
    owned = await takeover.acquire(storage, asyncio.Event(), patience=0)
    write, finish = await occupy(storage)
    await takeover.release(storage, owned, None)
    assert not write.done()
    finish.set()
    await write
