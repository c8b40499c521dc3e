"""The cache, the work queue and the schedule of webhook tries."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from research_core.api.status import Notification
from research_operator import failures
from research_operator.cache import Cache
from research_operator.runtime import metrics
from research_operator.runtime.lease import LeaseLost
from research_operator.runtime.queue import WorkQueue
from research_operator.task import notifications
from research_operator.task.pods import Runner
from research_operator.task.reconcile_cache import ReconcileCache


def body(version, namespace="a"):
    owner = {"apiVersion": "research-operator.dev/v1alpha1", "controller": True, "uid": "owner"}
    metadata = {"uid": namespace, "namespace": namespace, "name": "n", "resourceVersion": str(version)}
    return {"metadata": metadata | {"ownerReferences": [owner]}}


def test_a_late_answer_neither_undoes_a_change_nor_revives_an_object():
    changes = []
    cache = Cache(dict, lambda entry: changes.append(entry.version))
    for version in (9, 10, 9, 10):
        cache.put(body(version))
    cache.remove("a")
    cache.put(body(11))
    assert (changes, list(cache)) == ([9, 10, 10], [])


@pytest.mark.parametrize(("watched", "reported"), [([], []), ([2], []), ([2, 3], [3])])
async def test_our_own_write_is_no_change_even_if_the_watch_brings_it_first(watched, reported):
    changes = []
    cache = Cache(dict, lambda entry: changes.append(entry.version))
    cache.put(body(1))

    async def write():
        for version in watched:
            cache.put(body(version))
        return body(2)

    await cache.put_quietly("a", write())
    cache.put(body(4))
    assert changes == [1, *reported, 4]


async def test_a_change_that_came_while_our_write_failed_is_reported():
    changes = []
    cache = Cache(dict, lambda entry: changes.append(entry.version))

    async def write():
        cache.put(body(2))
        raise ConnectionError

    with pytest.raises(ConnectionError):
        await cache.put_quietly("a", write())
    assert changes == [2]


def test_an_owner_reference_from_another_namespace_counts_for_nothing():
    cache = Cache(dict, lambda entry: None)
    cache.put(body(1, "a"))
    cache.put(body(2, "b"))
    assert [entry.namespace for entry in cache.owned_by("a", "owner")] == ["a"]


async def test_a_key_added_while_it_is_handled_is_handled_once_more_and_never_twice_at_once():
    queue, calls, done = WorkQueue("test"), [], asyncio.Event()

    async def handle(key):
        calls.append(f"begin {key}")
        if len(calls) == 1:
            queue.add(key)
            queue.add(key)
            await asyncio.sleep(0.01)
        else:
            done.set()
        calls.append(f"end {key}")

    queue.add("a")
    workers = asyncio.create_task(queue.run(handle, workers=4))
    await done.wait()
    workers.cancel()
    assert calls == ["begin a", "end a", "begin a", "end a"]


async def test_a_failed_reconcile_is_counted_and_tried_again():
    queue, outcomes, done = WorkQueue("failing"), [ValueError("once")], asyncio.Event()

    async def handle(key):
        if outcomes:
            raise outcomes.pop()
        done.set()

    queue.add("a")
    workers = asyncio.create_task(queue.run(handle, workers=1))
    await done.wait()
    workers.cancel()
    samples = metrics.RECONCILE_ERRORS.collect()[0].samples
    assert next(it.value for it in samples if it.labels == {"kind": "failing"}) == 1


def test_a_webhook_is_tried_at_growing_intervals_for_a_day():
    start = datetime(2030, 1, 1, tzinfo=UTC)
    notification, times = Notification(id="m", phase="Failed", time=start), []
    while notification.state == "Pending":
        times.append(notifications.due(notification))
        notification = notifications.after_try(notification, "The receiver answered 500.", times[-1])
    assert [(time - start).seconds for time in times[:4]] == [0, 2, 6, 14]
    assert timedelta(days=1) <= times[-1] - start <= timedelta(days=1, minutes=15)
    assert (notification.state, notification.tries) == ("Failed", len(times))


@pytest.mark.parametrize("tries", [-1, 10**9])
def test_a_forged_notification_has_a_time_like_any_other(tries):
    end = datetime.max.replace(tzinfo=UTC)
    forged = Notification(id="x", phase="Failed", time=end, last_try_time=end, tries=tries)
    assert notifications.due(forged) > datetime.now(UTC)
    assert notifications.after_try(forged, "No.", datetime.now(UTC)).state == "Pending"


async def test_a_background_loop_outlives_any_error_but_the_loss_of_the_lease(monkeypatch):
    errors = [LeaseLost(), ValueError("odd")]

    async def chore():
        raise errors.pop()

    monkeypatch.setattr(failures, "_LONGEST_WAIT", 0)
    with pytest.raises(LeaseLost):
        await failures.keep_running(chore)


def test_a_runners_age_holds_when_the_api_servers_time_jumps():
    now, cache = datetime.now(UTC), ReconcileCache(ticket=None)
    pods = [Runner(uid="a", name="a", epoch=1, created=now, started=now - timedelta(days=1))]
    for time in (now, now + timedelta(days=2)):
        assert time - cache.timed(pods, time)[0].started < timedelta(hours=1)
        assert time - cache.silent_since(None, time) < timedelta(hours=1)
