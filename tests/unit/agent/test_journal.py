"""The journal: each piece of work is done once, and entries of any earlier version are read."""

import asyncio
from dataclasses import replace

import pytest

from research_runner.errors import RunFailed
from research_runner.journal import upgrades
from research_runner.journal.entries import Withheld, Writing
from research_runner.journal.journal import Journal, Record
from tests.support.storage import StandInStorage


async def opened(storage, step):
    journal = await Journal.load(storage)
    await journal.advance(step)
    return journal


async def test_work_is_done_once_among_parallel_callers_and_over_a_restart():
    async def work():
        done.append(1)
        await asyncio.sleep(0)
        return Record(Withheld(url=f"try {len(done)}"), "a line")

    storage, done = StandInStorage("thread"), []
    journal = await opened(storage, 1)
    entries = await asyncio.gather(journal.once("key", work), journal.once("key", work))
    entries.append(await (await opened(storage, 1)).once("key", work))
    assert [entry.url for entry in entries] == ["try 1"] * 3
    assert (await (await opened(storage, 2)).once("key", work)).url == "try 2"


@pytest.mark.parametrize("order", [(2, 9, 10), (10, 2, 9)])
async def test_a_steps_entries_are_known_after_it_and_in_the_order_of_their_keys(order):
    journal = await opened(StandInStorage("thread"), 1)
    for n in order:
        await journal.add(f"draft/{n}", Writing(revision=False, text=str(n)), "a line")
    assert not journal.known.writings
    await journal.advance(2)
    assert [it.text for it in journal.known.writings] == ["2", "9", "10"]


async def test_work_that_outlasts_its_step_is_committed_in_the_step_in_which_it_ends():
    async def work():
        await go.wait()
        return Record(Withheld(url="late"), "a line")

    storage, go = StandInStorage("thread"), asyncio.Event()
    journal = await opened(storage, 1)
    late = asyncio.create_task(journal.once("key", work))
    await asyncio.sleep(0)
    await journal.advance(3)
    go.set()
    assert journal.in_step(Withheld) == []
    assert [await late] == journal.in_step(Withheld)
    assert [row.step for row in storage.transcript] == [3]
    assert [(await opened(storage, step)).is_behind for step in (2, 3)] == [True, False]


def test_each_earlier_version_has_an_upgrade():
    assert list(upgrades.UPGRADES) == list(range(1, upgrades.VERSION))


async def test_a_thread_of_mixed_versions_is_upgraded_row_by_row_and_left_as_stored(monkeypatch):
    storage, now = StandInStorage("thread"), upgrades.VERSION
    await (await opened(storage, 1)).add("key", Withheld(url="old"), "a line")
    monkeypatch.setattr(upgrades, "VERSION", now + 1)
    monkeypatch.setitem(upgrades.UPGRADES, now, lambda row: replace(row, body=row.body | {"url": "upgraded"}))
    await (await opened(storage, 2)).add("key", Withheld(url="new"), "a line")
    assert list((await opened(storage, 3)).known.withheld) == ["new", "upgraded"]
    assert [(row.version, row.body["url"]) for row in storage.transcript] == [(now, "old"), (now + 1, "new")]


async def test_an_entry_from_a_later_release_is_refused_before_any_work():
    storage = StandInStorage("thread")
    await (await opened(storage, 1)).add("key", Withheld(url="a"), "a line")
    storage.transcript[0] = replace(storage.transcript[0], version=99)
    with pytest.raises(RunFailed, match="format version 99") as refused:
        await Journal.load(storage)
    assert refused.value.reason == "StateTooNew"
