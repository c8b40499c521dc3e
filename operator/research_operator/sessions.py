"""See whether Postgres takes sessions and commits, so that a runner which waits for it is not taken for hung.

The operator's own connections stay open when the server runs out of them, and so tell nothing.
"""

import asyncio
import random
import time

import psycopg

from research_core.store.database import try_login
from research_core.store.outages import Cause, Outage, stuck_commits
from research_operator.context import Context
from research_operator.task import logins

_WHILE_ALL_IS_WELL = 60


async def run(context: Context) -> None:
    monitor, due = context.monitor, time.monotonic() + _WHILE_ALL_IS_WELL
    while True:
        await asyncio.sleep(min(context.settings.timing.late_seconds / 2, 2))
        silent = monitor.silent_threads()
        if monitor.reachable_since and (silent or monitor.outage or time.monotonic() > due):
            monitor.note_new_sessions(await _outage(context, random.choice(silent) if silent else None))
            due = time.monotonic() + _WHILE_ALL_IS_WELL


async def _outage(context: Context, thread_id: str | None) -> Outage | None:
    has_roles = context.settings.isolation == "role"
    try:
        if stuck := await context.database.run(stuck_commits):
            return stuck
        await try_login(context.database_url)
    except psycopg.Error as error:
        outage = Outage.of(error)
        is_the_operators_alone = outage.cause is Cause.REFUSED or (has_roles and _is_of_one_role(error))
        if not is_the_operators_alone:
            return outage
    if not (thread_id and has_roles):
        return None
    try:  # the operator's user may have connections set aside for it
        await try_login(logins.url_of(await logins.login_of(context, thread_id)))
    except psycopg.Error as error:
        # A runner can spoil its own login in other ways, which must not count against the server.
        if (outage := Outage.of(error)).cause is Cause.NO_CONNECTIONS and not _is_of_one_role(error):
            return outage
    return None


def _is_of_one_role(error: psycopg.Error) -> bool:
    return "too many connections for role" in str(error)
