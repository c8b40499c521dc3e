"""Remove what was missed while the operator was away: orphaned threads, and finished tasks' logins."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

import psycopg

from research_core.api.budget import seconds
from research_core.kube.client import TASKS, ApiError
from research_core.store import retention
from research_core.store.retention import Owned
from research_core.store.retry import describe
from research_operator.context import Context
from research_operator.runtime import metrics
from research_operator.task import cleanup, logins

log = logging.getLogger(__name__)

_RETRY = 5


async def run(context: Context, *, on_login: Callable[[str], None]) -> None:
    while True:
        swept = context.monitor.reachable_since is not None and await _sweep(context, on_login)
        interval = seconds(context.settings.timing.sweep)
        await asyncio.sleep(interval if swept else min(interval, _RETRY))


async def _sweep(context: Context, on_login: Callable[[str], None]) -> bool:
    settings = context.settings
    find = partial(retention.owned, installation=settings.installation, namespaces=settings.watch_namespaces)
    try:
        threads = await context.database.run(find)
    except psycopg.Error as error:
        log.warning("The sweep failed: %s", describe(error))
        return False
    for thread in threads:
        try:
            await _check(context, thread, on_login)
        except (ApiError, psycopg.Error) as error:
            metrics.RECONCILE_ERRORS.labels("sweep").inc()
            log.warning("Could not sweep %s/%s: %s", thread.namespace, thread.name, describe(error))
    return True


async def _check(context: Context, thread: Owned, on_login: Callable[[str], None]) -> None:
    uid = thread.thread_id
    exists, is_inherited = context.tasks.get(uid) is not None, False
    if not exists:  # the cache alone is never trusted with a deletion
        live = await context.kube.get(TASKS, thread.namespace, thread.name)
        exists = live is not None and uid in (live["metadata"]["uid"], live.get("status", {}).get("threadId"))
        is_inherited = exists and live is not None and live["metadata"]["uid"] != uid
    if is_inherited and thread.has_login:  # the restored task has a login of its own
        await logins.revoke(context, namespace=thread.namespace, name=thread.name, uid=uid)
    elif exists and thread.has_login:
        on_login(uid)
    is_marked = thread.orphaned_for is not None
    has_come_back, has_just_gone = exists and is_marked, not exists and not is_marked
    if has_come_back or has_just_gone:
        await context.database.run(partial(retention.mark_orphaned, thread_id=uid, orphaned=not exists))
    elif not exists and (thread.orphaned_for or 0) >= seconds(context.settings.timing.orphan_grace):
        retain = thread.deletion_policy != "Delete"
        orphan = cleanup.DeletedTask(namespace=thread.namespace, name=thread.name, uid=uid, retain=retain)
        await cleanup.remove_thread(context, orphan)
        log.info("Swept up after %s/%s (%s)", thread.namespace, thread.name, uid)
