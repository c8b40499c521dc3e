"""The savers, used by a program of its own with no operator."""

import asyncio
import operator
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypedDict

import psycopg
import pytest
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import END, START, StateGraph
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from research_core.store.database import Database
from research_core.store.schema import SchemaTooNew, migrate
from research_runner.checkpoints import (
    AsyncResilientPostgresSaver,
    DatabaseUnavailable,
    Fence,
    Fenced,
    ResilientPostgresSaver,
)
from tests.support.proxy import Proxy

CONFIG = {"configurable": {"thread_id": "one"}}


class Count(TypedDict):
    seen: Annotated[list[int], operator.add]


def counter(saver, at_each_step=lambda: None):
    def add(state):
        at_each_step()
        return {"seen": [len(state["seen"])]}

    graph = StateGraph(Count)
    graph.add_node(add)
    graph.add_edge(START, "add")
    graph.add_conditional_edges("add", lambda state: END if len(state["seen"]) == 5 else "add")
    return graph.compile(checkpointer=saver)


def count_to_five(saver, at_each_step=lambda: None):
    assert counter(saver, at_each_step).invoke({"seen": []}, CONFIG, durability="sync") == {
        "seen": [0, 1, 2, 3, 4]
    }


async def migrate_once(url):
    async with Database(url) as database:
        return await migrate(database)


@pytest.fixture
def proxy(postgres):
    with Proxy(postgres.host, postgres.port) as server:
        yield server


async def test_the_async_saver_passes_the_conformance_suite(database_url):
    @checkpointer_test(name="AsyncResilientPostgresSaver")
    async def saver():
        async with AsyncConnectionPool(database_url, min_size=1, open=False) as pool:
            yield await AsyncResilientPostgresSaver(pool, schema="elsewhere").setup()

    results = (await validate(saver)).results.values()
    assert [failure for result in results for failure in result.failures] == []
    assert sum(result.tests_passed for result in results) == 66


def test_every_operation_of_the_sync_saver_survives_lost_connections(database_url, postgres):
    def cut():
        postgres.terminate_connections(database_url)

    with ConnectionPool(database_url, min_size=6, open=True) as pool:
        pool.wait()
        cut()
        # No limit on the tries: LangGraph saves a step's writes in the background, across later steps' cuts.
        saver = ResilientPostgresSaver(pool, retry_delay=0.05).setup()
        count_to_five(saver, cut)
        listing = saver.list(CONFIG)
        cut()
        assert len(list(listing)) == 7
        cut()
        saver.prune(["one"])
        cut()
        assert [found.checkpoint["channel_values"]["seen"] for found in saver.list(CONFIG)] == [
            [0, 1, 2, 3, 4]
        ]
        cut()
        saver.delete_thread("one")
        cut()
        assert saver.get_tuple(CONFIG) is None
        assert not pool.closed


def test_a_pool_full_of_dead_connections_costs_one_retry(database_url, postgres):
    with ConnectionPool(database_url, min_size=6, open=True) as pool:
        pool.wait()
        assert postgres.terminate_connections(database_url) == 6
        assert ResilientPostgresSaver(pool, max_retries=1).setup().get_tuple(CONFIG) is None


def test_the_sync_saver_cuts_off_a_silent_connection(database_url, proxy):
    with ConnectionPool(proxy.url(database_url), min_size=1, open=True) as pool:
        ResilientPostgresSaver(pool).setup()
        once = threading.Lock()
        count_to_five(
            ResilientPostgresSaver(pool, operation_timeout=1), lambda: once.acquire(False) and proxy.strand()
        )


@pytest.mark.parametrize("limit", [{"max_retries": 1}, {"deadline": 0.5}])
def test_a_saver_gives_up_at_its_limit_without_logging_the_password(database_url, proxy, caplog, limit):
    with ConnectionPool(proxy.url(database_url), min_size=1, open=True) as pool:
        ResilientPostgresSaver(pool).setup()
        proxy.cut()
        with pytest.raises(DatabaseUnavailable) as raised:
            ResilientPostgresSaver(pool, **limit).get_tuple(CONFIG)
    assert "trying again" in caplog.text
    assert database_url.split(":")[2].split("@")[0] not in caplog.text + str(raised.value)


def test_permanent_errors_are_not_retried(database_url, postgres, caplog):
    with (
        ConnectionPool(database_url, min_size=1, open=True) as pool,
        pytest.raises(psycopg.errors.UndefinedTable),
    ):
        ResilientPostgresSaver(pool).get_tuple(CONFIG)
    with (
        ConnectionPool(postgres.url("postgres", "wrong", "postgres"), min_size=1, open=True) as pool,
        pytest.raises(psycopg.OperationalError, match="password authentication failed"),
    ):
        ResilientPostgresSaver(pool).setup()
    assert "trying again" not in caplog.text


def test_eight_setups_at_once_all_succeed(database_url):
    def set_up(_):
        with ConnectionPool(database_url, min_size=1, open=True) as pool:
            return ResilientPostgresSaver(pool, schema="mine").setup().get_tuple(CONFIG)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(set_up, range(8))) == [None] * 8


async def test_eight_migrations_at_once_leave_another_programs_tables_alone(database_url, postgres):
    def layout(schema):
        columns = "SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns"
        where = "WHERE table_schema = %s AND table_name LIKE 'checkpoint%%' ORDER BY 1, 2"
        versions = postgres.sql(f"SELECT v FROM {schema}.checkpoint_migrations ORDER BY v", url=database_url)
        return postgres.sql(f"{columns} {where}", [schema], url=database_url), versions

    with PostgresSaver.from_conn_string(database_url) as theirs:
        theirs.setup()
        count_to_five(theirs)
        before = list(theirs.list(None))
        assert len(set(await asyncio.gather(*(migrate_once(database_url) for _ in range(8))))) == 1
        assert list(theirs.list(None)) == before
    # The operator's image has no LangGraph, so our migration spells its tables out.
    assert layout("research") == layout("public")


async def test_a_schema_from_a_later_release_is_refused(database_url, postgres):
    version = await migrate_once(database_url)
    postgres.sql("INSERT INTO research.migrations VALUES (%s)", [version + 1], url=database_url)
    with pytest.raises(SchemaTooNew, match="use the release that migrated it"):
        await migrate_once(database_url)


def test_a_fenced_saver_reads_but_cannot_write(local):
    assert local.run_here().code == 0
    ((thread, epoch),) = local.rows("thread_id, epoch", "holders")
    config = {"configurable": {"thread_id": thread}}
    with ConnectionPool(local.database_url, min_size=1, open=True) as pool:
        stale = ResilientPostgresSaver(pool, schema="research", fence=Fence(thread, epoch - 1))
        last = stale.get_tuple(config)
        for write in (
            lambda: stale.put(last.config, last.checkpoint, last.metadata, {}),
            lambda: stale.put_writes(last.config, [("stage", "write")], "task"),
            lambda: stale.prune([thread]),
            lambda: stale.delete_thread(thread),
        ):
            with pytest.raises(Fenced):
                write()
        assert stale.get_tuple(config) == last
