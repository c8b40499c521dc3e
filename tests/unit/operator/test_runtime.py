"""The cache, the work queue and the schedule of webhook tries."""

import asyncio
from datetime import UTC, datetime, timedelta

from research_core.api.status import Notification
from research_operator.cache import Cache
from research_operator.runtime import metrics
from research_operator.runtime.queue import WorkQueue
from research_operator.task import notifications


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
