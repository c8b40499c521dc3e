"""How often a running task's history is published."""

from dataclasses import replace
from datetime import timedelta

import pytest

from research_core.api.status import Progress
from research_operator.task import history
from research_operator.task.configmaps import Published
from tests.unit.operator.test_plan import NOW, running, thread


@pytest.fixture
def writes(monkeypatch):
    """The version that each write of a stand-in for `publish` was told to replace."""
    replaced = []

    async def publish(context, task, thread_id, last):
        replaced.append(last and last.version)
        return Published("t-history", str(len(replaced)))

    monkeypatch.setattr(history, "publish", publish)
    return replaced


def at(checkpoint):
    return running(thread=replace(thread(), progress=Progress(stage="research", checkpoint_id=checkpoint)))


@pytest.mark.parametrize(("tasks", "seconds"), [(1, 3), (150, 3), (1000, 20)])
async def test_a_step_that_comes_too_soon_is_published_when_the_time_is_up(writes, tasks, seconds):
    published, every = history.History(), history.interval(tasks)
    await published.update(None, at("c1"), NOW, every=every)
    due = await published.update(None, at("c2"), NOW + timedelta(seconds=1), every=every)
    assert (due, writes) == (NOW + timedelta(seconds=seconds), [None])
    assert await published.update(None, at("c2"), due, every=every) is None
    assert writes == [None, "1"]


async def test_a_task_that_stops_has_its_last_step_published_at_once_and_only_once(writes):
    published, every = history.History(), history.interval(1000)
    for checkpoint in ("c1", "c2", "c2"):
        await published.update(None, at(checkpoint), NOW, every=every, at_once=True)
    assert writes == [None, "1"]
