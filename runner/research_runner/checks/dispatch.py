"""Send claims to the judge, several batches at once, and commit each batch's verdicts to the journal.

A verdict is stored under a key: the claim's fingerprint, and a suffix if the claim is judged again.
"""

import hashlib
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from research_core.report.reader.claims import DraftClaim
from research_core.text import counted
from research_runner.checks.checker import CheckContext
from research_runner.checks.rulings import Ruling, read_verdicts
from research_runner.concurrency import all_or_none
from research_runner.errors import BudgetSpent, Draining, Filtered, RunFailed
from research_runner.journal.entries import Judged, Judgement
from research_runner.journal.journal import Journal, Record
from research_runner.model.messages import Request
from research_runner.model.model import Model

log = logging.getLogger(__name__)

SECOND_LOOK = "+"
"""The suffix of the key of a claim's second verdict."""
TOKENS_PER_PLAIN_VERDICT = 25
"""The size of a verdict that gives no evidence."""
_LARGEST_REQUEST = 24_000  # tokens


@dataclass
class Batch:
    """One request to the judge, about the first `size` of the claims that are waiting."""

    request: Request
    size: int

    def confirmed(self, position: int, ruling: Ruling) -> Judgement:
        """The verdict to store. A batch that shows passages overrides this to check the judge's evidence."""
        return Judgement(supported=ruling.supported, reason="" if ruling.supported else ruling.reason)


BatchOf = Callable[[Sequence[str], int], Awaitable[Batch]]
"""Makes a batch from the keys that are waiting, to fit the given number of tokens."""


def fingerprint(claim: DraftClaim) -> str:
    """Identifies a claim across drafts, so that it keeps its verdict. This is a stored format."""
    text = f"{list(claim.sources)}{claim.columns}{claim.text}{claim.namesake or ''}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def judgements(journal: Journal) -> dict[str, Judgement | None]:
    """All stored verdicts by key, including those of the current step."""
    known = dict(journal.known.judgements)
    for entry in journal.in_step(Judged):
        known |= entry.claims
    return known


async def ask_about(context: CheckContext, keys: Sequence[str], batch_of: BatchOf, *, what: str) -> None:
    """Ask about each key once. If the budget or the service gives out, say so in `context.stops`."""
    journal, model = context.journal, context.model
    if not model or not (waiting := _waiting(journal, keys)):
        return
    batches = _Batches(batch_of)
    groups, requests = await batches.split(waiting, model.room)
    workers = model.affordable_at_once(requests, "judge")
    # Where the budget cannot pay for them all, each batch is fitted to what the one before it left.
    queue = deque(groups if workers > 1 else [waiting])
    stops, is_draining = list[BudgetSpent | RunFailed](), False

    async def work() -> None:
        nonlocal is_draining
        # These errors end only this worker, because the others' calls are already paid for.
        try:
            while queue and not is_draining:
                group = queue.popleft()
                # A smaller window, or a content filter, may split a group further.
                while left := _waiting(journal, group):
                    await journal.once(f"verdicts/{left[0]}", partial(_ask, model, left, batches, what))
        except (BudgetSpent, RunFailed) as stop:
            stops.append(stop)
        except Draining:
            is_draining = True

    await all_or_none(work() for _ in range(workers))
    if is_draining:
        raise Draining
    if stops:
        log.warning("Left %s unjudged: %s", counted(len(_waiting(journal, keys)), what), stops[0])
        context.stops.extend(stops)


def _waiting(journal: Journal, keys: Sequence[str]) -> list[str]:
    known = judgements(journal)
    return [key for key in dict.fromkeys(keys) if key not in known]


@dataclass
class _Batches:
    """Builds each batch once, though it is needed both to plan the requests and to send them."""

    batch_of: BatchOf
    _built: dict[tuple[str, int], Batch] = field(default_factory=dict)

    async def first(self, keys: Sequence[str], room: int) -> Batch:
        room = min(room, _LARGEST_REQUEST)
        batch = self._built.get((keys[0], room))
        if batch is None or batch.size > len(keys):
            batch = self._built[keys[0], room] = await self.batch_of(keys, room)
        return batch

    async def split(self, keys: list[str], room: int) -> tuple[list[list[str]], list[Request]]:
        """The keys of each batch, and its request."""
        groups, requests = [], []
        while keys:
            batch = await self.first(keys, room)
            groups.append(keys[: batch.size])
            requests.append(batch.request)
            keys = keys[batch.size :]
        return groups, requests


async def _ask(model: Model, waiting: Sequence[str], batches: _Batches, what: str) -> Record[Judged]:
    built: list[Batch] = []

    async def build(room: int) -> Request:
        built[:] = [await batches.first(waiting, room)]
        return built[0].request

    try:
        reply = await model.complete_fitted(build, purpose="judge")
        found, spent = read_verdicts(reply.text), reply.tokens
    except Filtered as refusal:
        if built[0].size > 1:  # one passage must not cost the others their verdicts
            return await _ask(model, waiting[: built[0].size // 2], batches, what)
        log.warning("The judge was refused a claim: %s", refusal)
        found, spent = {}, 0
    (batch,) = built
    claims = {
        key: batch.confirmed(at, found[at + 1]) if at + 1 in found else None
        for at, key in enumerate(waiting[: batch.size])
    }
    answered = sum(verdict is not None for verdict in claims.values())
    return Record(Judged(claims=claims), f"judged {answered} of {counted(batch.size, what)}", spent)
