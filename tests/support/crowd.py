"""Have five researchers wait on the stand-in model at once, and look at the runner meanwhile."""

import json
import threading
from collections.abc import Callable
from itertools import count

from tests.support.local import Local
from tests.support.model import Call, Reply
from tests.support.postgres import Postgres
from tests.support.processes import eventually

RESEARCHERS = 5


def when_all_researchers_wait(local: Local, look: Callable[[], object]) -> None:
    """Make the task a deep one, in which each researcher's first turn is held until `look` has returned."""
    barrier, turns = threading.Barrier(RESEARCHERS, look, timeout=120), count()

    def answer(call: Call) -> Reply | None:
        if call.kind == "plan":
            questions = [f"What does timeout number {n} end?" for n in range(RESEARCHERS)]
            return Reply.message(json.dumps({"questions": questions}))
        if call.kind == "research" and next(turns) < RESEARCHERS:
            barrier.wait()
        return None

    local.spec["depth"], local.model.before = "deep", answer


def sessions_through_heartbeats(postgres: Postgres, local: Local, beats: int) -> list[set[int]]:
    """The ids of the runner's sessions, now and after each of its next heartbeats."""
    query = """
        SELECT heartbeat, ARRAY(SELECT pid FROM pg_stat_activity WHERE datname = current_database()
                                AND backend_type = 'client backend' AND usename <> current_user)
        FROM research.holders
    """
    seen: dict[object, set[int]] = {}

    def has_seen_all() -> bool:
        ((heartbeat, sessions),) = postgres.sql(query, url=local.database_url)
        seen.setdefault(heartbeat, set()).update(sessions)
        return len(seen) > beats

    eventually(has_seen_all, 60)
    return list(seen.values())
