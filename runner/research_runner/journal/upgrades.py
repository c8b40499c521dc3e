"""Bring stored entries up to today's format as they are read. The rows themselves are never rewritten.

Each row has its own version, because a thread that outlives a release, or is forked, holds several.
"""

from collections.abc import Callable
from dataclasses import replace

from research_core.store.thread.records import TranscriptRow

VERSION = 3


def _from_1(row: TranscriptRow) -> TranscriptRow:
    """Version 1 knew a step's entries by their slots, and a read held exactly one page."""
    body = dict(row.body)
    if row.kind == "read":
        excerpt = {
            name: body.pop(name) for name in ("url", "title", "spans", "more", "links") if name in body
        }
        body["excerpts"] = [excerpt | {"text": body.pop("excerpt")}]
    keys = {
        "question": "begin",
        "reopening": "begin",
        "plan": "plan",
        "turn": f"turn/{row.slot}",
        "cut": "budget",
        "writing": f"draft/{row.slot}" if body.get("byModel", True) else "quotations",
        "verdicts": f"verdicts/{row.slot}",
    }
    return replace(row, key=keys.get(row.kind, f"call/{row.slot}"), body=body)


def _from_2(row: TranscriptRow) -> TranscriptRow:
    """Version 2 kept a copy of each excerpt's text, and numbered a source as soon as it was read."""
    if row.kind != "read":
        return row
    excerpts = [{name: it[name] for name in it if name != "text"} for it in row.body["excerpts"]]
    return replace(row, body=row.body | {"excerpts": excerpts, "isNumbered": True})


UPGRADES: dict[int, Callable[[TranscriptRow], TranscriptRow]] = {1: _from_1, 2: _from_2}
"""For each earlier version, what turns its row into the next version's."""


def upgrade(row: TranscriptRow) -> TranscriptRow:
    for version in range(row.version, VERSION):
        row = replace(UPGRADES[version](row), version=version + 1)
    return row
