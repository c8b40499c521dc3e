"""Ask the judge about claims, several batches at once, and keep each answer in the journal."""

import hashlib
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from research_core.api.evidence import Basis
from research_core.report.reader.claims import DraftClaim
from research_core.text import one_line
from research_runner.checks.checker import CheckContext
from research_runner.concurrency import each_to_its_end
from research_runner.errors import BudgetSpent, Filtered, RunFailed
from research_runner.journal.entries import Judged, Judgement
from research_runner.journal.journal import Journal, Record
from research_runner.model.json_repair import json_in, objects_in
from research_runner.model.messages import Request
from research_runner.model.model import Model
from research_runner.wording import counted

log = logging.getLogger(__name__)

_YES, _NO = ("true", "yes", "supported"), ("false", "no", "unsupported", "not supported", "not_supported")
_PLAIN_VERDICT = re.compile(
    rf"^[-* ]*(?:claim )?(?P<claim>\d+)[.:)* -]+(?P<supported>{'|'.join((*_YES, *_NO))})\**"
    r"(?:[.:]| [-–—] |[ ]*$)(?P<reason>.*)",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_POINTERS = 12


@dataclass(frozen=True)
class Ruling:
    """What the judge said of one claim, before code has confirmed it."""

    supported: bool
    reason: str
    basis: Basis | None
    evidence: list[str]
    """The labels of sentences, or their words."""


class Batch(Protocol):
    request: Request
    size: int
    """How many of the waiting claims it holds, from the first on."""

    def confirmed(self, position: int, ruling: Ruling) -> Judgement: ...


BatchOf = Callable[[Sequence[str], int], Awaitable[Batch]]
"""Makes a batch from the keys that are waiting, for a room in tokens."""


def fingerprint(claim: DraftClaim) -> str:
    """A claim that mending leaves alone keeps its verdict. This is a stored format."""
    text = f"{list(claim.sources)}{claim.columns}{claim.text}{claim.namesake or ''}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def judgements(journal: Journal) -> dict[str, Judgement | None]:
    known = dict(journal.known.judgements)
    for entry in journal.in_step(Judged):
        known |= entry.claims
    return known


async def ask_about(context: CheckContext, keys: Sequence[str], batch_of: BatchOf, *, what: str) -> None:
    """Until each key has been asked about once, or the budget or the service runs out."""
    journal, model = context.journal, context.model
    if not model or not (waiting := _waiting(journal, keys)):
        return
    groups, requests = await _groups(waiting, batch_of, model.room)
    workers = model.affordable_at_once(requests, "judge")
    # Where the budget cannot pay for them all, each batch is fitted to what the one before it left.
    queue = iter(groups if workers > 1 else [waiting])

    async def work() -> None:
        for group in queue:
            # A smaller window, or a content filter, may split a group further.
            while left := _waiting(journal, group):
                await journal.once(f"verdicts/{left[0]}", partial(_ask, model, left, batch_of, what))

    try:
        await each_to_its_end(work() for _ in range(workers))
    except (BudgetSpent, RunFailed) as stop:
        log.warning("Left %s unjudged: %s", counted(len(_waiting(journal, keys)), what), stop)
        context.stops.append(stop)


def _waiting(journal: Journal, keys: Sequence[str]) -> list[str]:
    known = judgements(journal)
    return [key for key in dict.fromkeys(keys) if key not in known]


async def _groups(keys: list[str], batch_of: BatchOf, room: int) -> tuple[list[list[str]], list[Request]]:
    """The keys of each batch, and its request."""
    groups, requests = [], []
    while keys:
        batch = await batch_of(keys, room)
        groups.append(keys[: batch.size])
        requests.append(batch.request)
        keys = keys[batch.size :]
    return groups, requests


async def _ask(model: Model, waiting: Sequence[str], batch_of: BatchOf, what: str) -> Record[Judged]:
    built: list[Batch] = []

    async def build(room: int) -> Request:
        built[:] = [await batch_of(waiting, room)]
        return built[0].request

    try:
        reply = await model.complete_fitted(build, purpose="judge")
        found, spent = read_verdicts(reply.text), reply.tokens
    except Filtered as refusal:
        if built[0].size > 1:  # one passage must not cost the others their verdicts
            return await _ask(model, waiting[: built[0].size // 2], batch_of, what)
        log.warning("The judge was refused a claim: %s", refusal)
        found, spent = {}, 0
    (batch,) = built
    claims = {
        key: batch.confirmed(at, found[at + 1]) if at + 1 in found else None
        for at, key in enumerate(waiting[: batch.size])
    }
    answered = sum(verdict is not None for verdict in claims.values())
    return Record(Judged(claims=claims), f"judged {answered} of {counted(batch.size, what)}", spent)


def read_verdicts(text: str) -> dict[int, Ruling]:
    """By claim number. Anything but a plain yes or no is no verdict."""
    found = {}
    items = list(objects_in(list(json_in(text)))) or [m.groupdict() for m in _PLAIN_VERDICT.finditer(text)]
    for item in items:
        number = str(item.get("claim", item.get("id")))
        said = str(item.get("supported", item.get("verdict"))).strip().lower()
        if number.isdecimal() and len(number) < 6 and said in (*_YES, *_NO):
            found[int(number)] = _ruling(item, supported=said in _YES)
    # A judge that counts from zero would give each claim its neighbour's verdict.
    return {} if 0 in found else found


def _ruling(item: dict[str, Any], *, supported: bool) -> Ruling:
    pointers = item.get("evidence") or []
    listed = pointers if isinstance(pointers, list) else [pointers]
    is_inferred = str(item.get("basis")).strip().lower() == "inferred"
    return Ruling(
        supported=supported,
        reason=one_line(str(item.get("reason") or "")),
        basis=("inferred" if is_inferred else "stated") if supported else None,
        evidence=[str(it) for it in listed[:_MOST_POINTERS] if isinstance(it, str | int)],
    )
