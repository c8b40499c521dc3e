"""What the operator reads of a thread. A runner wrote it, so it is read as bounded text and checked here."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple, get_args

from psycopg.rows import tuple_row
from pydantic import TypeAdapter, ValidationError

from research_core.api.budget import money
from research_core.api.published import Step
from research_core.api.status import Progress, Stage, Unread, Usage
from research_core.api.task import PlanEdit
from research_core.report import trimming
from research_core.store.database import Conn
from research_core.store.runs import SOURCE_BRIEF, RunSpec
from research_core.text import one_line

MAX_HISTORY = 1000
MAX_UNREAD = 200

_TEXTS = TypeAdapter(list[str])
_UNREAD = TypeAdapter(list[Unread])
_SILENT = "h.heartbeat NOT BETWEEN now() - %(hang)s * interval '1s' AND now() + %(hang)s * interval '1s'"
_CHECKPOINTS = """
    SELECT left(checkpoint_id, 64) AS checkpoint_id, left(state ->> 'ts', 64) AS ts,
           left(metadata ->> 'step', 16) AS step,
           left(state #>> '{channel_values,thread}', 64) AS thread,
           left(state #>> '{channel_values,stage}', 16) AS stage,
           left(state #>> '{channel_values,steps}', 16) AS steps,
           left(state #>> '{channel_values,searches}', 16) AS searches,
           left(state #>> '{channel_values,pages}', 16) AS pages
    FROM (SELECT checkpoint_id,
                 CASE WHEN pg_column_size(checkpoint) < 1e6 THEN checkpoint END AS state,
                 CASE WHEN pg_column_size(metadata) < 1e6 THEN metadata END AS metadata
          FROM research.checkpoints WHERE thread_id = %(thread)s AND checkpoint_ns = ''
          ORDER BY checkpoint_id DESC LIMIT %(limit)s) AS latest
"""
_PLAN = """
    SELECT left(body ->> 'questions', 100000) AS questions,
           left(body ->> 'assumptions', 100000) AS assumptions,
           left(body ->> 'outline', 100000) AS outline,
           left(body ->> 'edit', 100000) AS edit,
           left(body ->> 'refusal', 2000) AS refusal
    FROM (SELECT CASE WHEN kind = 'plan' AND pg_column_size(body) < 1e6 THEN body END AS body
          FROM research.transcript WHERE thread_id = %(thread)s AND kind IN ('question', 'plan')
          ORDER BY step DESC, slot DESC LIMIT 1) AS latest
"""
_PROBLEMS = """
    SELECT left(body ->> 'unread', 1000000) AS unread, left(body ->> 'warnings', 100000) AS warnings
    FROM (SELECT CASE WHEN pg_column_size(body) < 1e6 THEN body END AS body
          FROM research.transcript WHERE thread_id = %(thread)s AND kind = 'problems'
          ORDER BY step DESC, slot DESC LIMIT 1) AS latest
"""


@dataclass(frozen=True, kw_only=True)
class StoredPlan:
    """The latest plan for the thread's question."""

    questions: list[str] | None = None
    assumptions: list[str] | None = None
    outline: list[str] | None = None
    edit: PlanEdit = field(default_factory=PlanEdit)
    """The user's edit that it answers."""
    refusal: str = ""
    """Why that edit was not used."""


@dataclass(frozen=True, kw_only=True)
class Thread:
    spec: RunSpec
    brief: dict[str, Any]
    source_brief: dict[str, Any] = field(default_factory=dict)
    """What a fork inherits from."""
    holder_epoch: int = 0
    silent: bool = False
    """The last heartbeat is older than the limit."""
    heartbeat: str = ""
    """Changes with each heartbeat. It is a time on Postgres's clock, so it is compared with no other."""
    waiting: str | None = None
    failure_reason: str | None = None
    failure_message: str = ""
    progress: Progress | None = None
    usage: Usage = field(default_factory=Usage)
    final_usage: Usage = field(default_factory=Usage)
    """With the calls still in flight."""
    spent_steps: int = 0
    plan: StoredPlan = field(default_factory=StoredPlan)
    has_report: bool = False
    unread: list[Unread] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The runner's, such as of an MCP server that failed."""

    @property
    def stage(self) -> Stage | None:
        return self.progress.stage if self.progress else None

    @property
    def checkpoint_id(self) -> str | None:
        return self.progress.checkpoint_id if self.progress else None


@dataclass(frozen=True)
class StoredReport:
    markdown: str
    evidence: str | None
    """None if it is above the limit, as an earlier release's runner may have left it."""
    reason: str
    message: str


class Fingerprint(NamedTuple):
    """A value that changes when a thread does."""

    silent: bool
    rest: str


async def poll(conn: Conn, threads: Collection[str], *, hang: float) -> dict[str, Fingerprint]:
    """Each thread's fingerprint. It opens no JSON, so no row can slow it."""
    async with conn.cursor(row_factory=tuple_row) as cursor:
        await cursor.execute(
            f"""
            SELECT h.thread_id, {_SILENT}, ROW(
                h.epoch, h.held, h.waiting, h.failure_reason,
                (SELECT left(checkpoint_id, 64) FROM research.checkpoints c
                 WHERE c.thread_id = h.thread_id AND checkpoint_ns = ''
                 ORDER BY c.checkpoint_id DESC LIMIT 1),
                (SELECT true FROM research.reports r WHERE r.thread_id = h.thread_id)
            )::text
            FROM research.holders h WHERE h.thread_id = ANY(%(threads)b::text[])
            """,
            {"threads": list(threads), "hang": hang},
        )
        return {thread_id: Fingerprint(silent, rest) for thread_id, silent, rest in await cursor.fetchall()}


async def read(conn: Conn, thread_id: str, *, hang: float) -> Thread | None:
    """The thread as of one moment, or None if it has no row."""
    cursor = await conn.execute(
        f"""
        SELECT r.epoch, r.budget, r.approval, least(h.epoch, r.epoch) AS holder_epoch, {_SILENT} AS silent,
               h.heartbeat::text, h.waiting, h.failure_reason, h.failure_message,
               c.*, spent.*, planned.*, problems.*, r.brief, {SOURCE_BRIEF} AS source_brief,
               EXISTS (SELECT FROM research.reports WHERE thread_id = r.thread_id) AS has_report
        FROM research.runs r JOIN research.holders h USING (thread_id)
        LEFT JOIN ({_CHECKPOINTS}) AS c ON true
        LEFT JOIN ({_PLAN}) AS planned ON true
        LEFT JOIN ({_PROBLEMS}) AS problems ON true,
        LATERAL (
            SELECT sum(input_tokens) FILTER (WHERE ended) AS input, sum(input_tokens) AS all_input,
                   sum(output_tokens) FILTER (WHERE ended) AS output, sum(output_tokens) AS all_output,
                   sum(cost) FILTER (WHERE ended) AS cost, sum(cost) AS all_cost,
                   bool_or(guessed AND ended) AS guessed, bool_or(guessed) AS all_guessed,
                   sum(steps) AS all_steps
            FROM (SELECT steps, input_tokens, output_tokens, cost, estimated OR NOT settled AS guessed,
                         settled OR epoch < h.epoch OR NOT h.held AS ended
                  FROM research.ledger WHERE thread_id = r.thread_id LIMIT 200000) AS calls
        ) AS spent
        WHERE r.thread_id = %(thread)s
        """,
        {"thread": thread_id, "hang": hang, "limit": 1},
    )
    if (row := await cursor.fetchone()) is None:
        return None
    return Thread(
        spec=RunSpec.of(row),
        brief=row["brief"],
        source_brief=row["source_brief"],
        holder_epoch=row["holder_epoch"],
        silent=row["silent"],
        heartbeat=row["heartbeat"],
        waiting=one_line(row["waiting"] or "") or None,
        failure_reason=row["failure_reason"],
        failure_message=one_line(row["failure_message"] or "", 1000),
        progress=_progress(row, thread_id),
        usage=_usage(row, ""),
        final_usage=_usage(row, "all_"),
        spent_steps=row["all_steps"] or 0,
        plan=_plan(row),
        has_report=row["has_report"],
        unread=_unread(row["unread"]),
        warnings=_lines(row["warnings"], 500) or [],
    )


async def saved_origins(conn: Conn, thread_id: str) -> set[str]:
    """The ConfigMaps whose files the thread has read, or found unreadable, and so can do without."""
    cursor = await conn.execute(
        """
        SELECT DISTINCT left(body ->> 'origin', 253) AS origin FROM research.transcript
        WHERE thread_id = %s AND kind = 'file' AND pg_column_size(body) < 1e5
              AND body -> 'isPostponed' IS NULL
        LIMIT 10000
        """,
        (thread_id,),
    )
    return {row["origin"] for row in await cursor.fetchall() if row["origin"]}


async def history(conn: Conn, thread_id: str) -> list[Step]:
    """The latest steps, oldest first."""
    cursor = await conn.execute(
        f"""
        SELECT c.*, calls.* FROM ({_CHECKPOINTS}) AS c, LATERAL (
            SELECT array_agg(summary ORDER BY slot) AS actions, sum(tokens) AS tokens
            FROM (SELECT slot, summary, tokens FROM research.transcript
                  WHERE thread_id = %(thread)s
                    AND step = CASE WHEN c.step ~ '^[0-9]{{1,9}}$' THEN c.step::integer END
                  ORDER BY slot LIMIT 64) AS rows
        ) AS calls
        ORDER BY c.checkpoint_id
        """,
        {"thread": thread_id, "limit": MAX_HISTORY},
    )
    return [
        Step(
            step=count(row["step"]),
            checkpoint_id=one_line(row["checkpoint_id"]),
            time=time,
            stage=row["stage"],
            actions=[line for action in row["actions"] or [] if (line := one_line(action))],
            tokens=count(str(row["tokens"])),
        )
        for row in await cursor.fetchall()
        if row["stage"] in get_args(Stage) and (time := _time(row["ts"]))
    ]


async def report(conn: Conn, thread_id: str) -> StoredReport | None:
    """The report, if there is one. Its text is empty if it is too large to be an honest one."""
    cursor = await conn.execute(
        """
        SELECT CASE WHEN octet_length(markdown) <= %(limit)s THEN markdown ELSE '' END AS markdown,
               CASE WHEN octet_length(evidence) <= %(limit)s THEN evidence END AS evidence, reason, message
        FROM research.reports WHERE thread_id = %(thread)s
        """,
        {"thread": thread_id, "limit": trimming.MAX_BYTES},
    )
    row = await cursor.fetchone()
    return StoredReport(**row) if row else None


def count(text: str | None) -> int:
    return int(text) if text and re.fullmatch("[0-9]{1,9}", text) else 0


def _time(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text or "").astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _progress(row: dict[str, Any], thread_id: str) -> Progress | None:
    if row["checkpoint_id"] is None:
        return None
    own = row["thread"] == thread_id  # a fork's copied checkpoints still name their source
    return Progress(
        stage=row["stage"] if own and row["stage"] in get_args(Stage) else None,
        steps=count(row["steps"]) if own else 0,
        searches=count(row["searches"]),
        pages=count(row["pages"]),
        checkpoint_id=one_line(row["checkpoint_id"]),
        checkpoint_time=_time(row["ts"]),
    )


def _usage(row: dict[str, Any], prefix: str) -> Usage:
    sent, written = row[f"{prefix}input"] or 0, row[f"{prefix}output"] or 0
    return Usage(
        input_tokens=sent,
        output_tokens=written,
        tokens=sent + written,
        cost=money(row[f"{prefix}cost"] or Decimal(0)),
        estimated=bool(row[f"{prefix}guessed"]),
    )


def _plan(row: dict[str, Any]) -> StoredPlan:
    try:
        edit = PlanEdit.model_validate_json(row["edit"] or "{}")
    except ValidationError:
        edit = PlanEdit()
    return StoredPlan(
        questions=_lines(row["questions"], 500),
        assumptions=_lines(row["assumptions"], 500),
        outline=_lines(row["outline"], 200),
        edit=edit,
        refusal=one_line(row["refusal"] or "", 500),
    )


def _unread(text: str | None) -> list[Unread]:
    try:
        found = _UNREAD.validate_json(text or "")[:MAX_UNREAD]
    except ValidationError:
        return []
    return [Unread(source=one_line(it.source, 2000), why=one_line(it.why, 400)) for it in found]


def _lines(text: str | None, length: int) -> list[str] | None:
    try:
        lines = [one_line(line, length) for line in _TEXTS.validate_json(text or "")[:30]]
    except ValidationError:
        return None
    return list(filter(None, lines)) or None
