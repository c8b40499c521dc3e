"""Have the model judge, in batches, whether each claim's passages support it."""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

from research_core.api.evidence import Claim
from research_core.text import one_line
from research_runner.agent import prompts
from research_runner.agent.entries import Judgement, Verdicts
from research_runner.agent.run import Run
from research_runner.agent.wording import counted
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.evidence import Checked
from research_runner.model.replies import json_in
from research_runner.model.request import Request, message, shorten, tokens

log = logging.getLogger(__name__)

_BATCH = 10
_YES, _NO = ("true", "yes", "supported"), ("false", "no", "unsupported", "not supported", "not_supported")
_PLAIN_VERDICT = re.compile(
    rf"^[-* ]*(?:claim )?(?P<claim>\d+)[.:)* -]+(?P<supported>{'|'.join((*_YES, *_NO))})\**"
    r"(?:[.:]| [-–—] |[ ]*$)(?P<reason>.*)",
    re.IGNORECASE | re.MULTILINE,
)


def fingerprint(claim: Claim) -> str:
    """A claim that a revision leaves alone keeps its verdict."""
    return hashlib.sha256(f"{claim.sources}{claim.columns}{claim.text}".encode()).hexdigest()[:16]


def verdicts(run: Run) -> dict[str, Judgement | None]:
    known = dict(run.notes.verdicts)
    for entry in run.transcript.current.values():
        if isinstance(entry, Verdicts):
            known |= entry.claims
    return known


def judged(checked: Checked, known: dict[str, Judgement | None]) -> Claim:
    judgement = known.get(fingerprint(checked.claim)) if checked.for_judge else None
    if judgement is None:
        return checked.claim
    verdict = "supported" if judgement.supported else "unsupported"
    reason = judgement.reason or f"The judge found it {verdict}."
    return checked.claim.model_copy(update={"verdict": verdict, "reason": reason})


async def judge(run: Run, checks: Sequence[Checked]) -> None:
    """Without a judge's verdict a claim keeps the one from code, so no failure here loses the report."""
    known = verdicts(run)
    waiting = {key: c for c in checks if c.for_judge and (key := fingerprint(c.claim)) not in known}
    batch: list[str] = []

    async def build(room: int) -> Request:
        system, shown = message("system", prompts.JUDGE), []
        room -= tokens([system, message("user", "")])
        batch.clear()
        for key, checked in list(waiting.items())[:_BATCH]:
            claim = checked.claim
            passages = (
                checked.context
                if batch
                else shorten(checked.context, max(room - tokens(claim.text) - 60, 500))
            )
            text = prompts.claim(len(batch) + 1, claim.text, claim.columns, passages)
            room -= tokens(text) + 2
            if batch and room < 0:
                break
            batch.append(key)
            shown.append(text)
        return Request([system, message("user", "\n\n".join(shown))])

    while waiting:
        try:
            reply = await run.chat.ask("judge", build)
        except (BudgetSpent, RunFailed) as stop:
            log.warning("Left %s unjudged: %s", counted(len(waiting), "claim"), stop)
            return
        found = read_verdicts(reply.text)
        entry = Verdicts(claims={key: found.get(n) for n, key in enumerate(batch, start=1)})
        answered = sum(verdict is not None for verdict in entry.claims.values())
        summary = f"judged {answered} of {counted(len(batch), 'claim')}"
        await run.transcript.commit(entry, summary, tokens=reply.tokens)
        for key in batch:
            del waiting[key]


def read_verdicts(text: str) -> dict[int, Judgement]:
    """By claim number. Anything but a plain yes or no is no verdict."""
    found = {}
    items = list(_objects(list(json_in(text)))) or [m.groupdict() for m in _PLAIN_VERDICT.finditer(text)]
    for item in items:
        number = str(item.get("claim", item.get("id")))
        said = str(item.get("supported", item.get("verdict"))).strip().lower()
        if number.isdecimal() and len(number) < 6 and said in (*_YES, *_NO):
            found[int(number)] = Judgement(
                supported=said in _YES, reason=one_line(str(item.get("reason") or ""))
            )
    # A judge that counts from zero would give each claim its neighbour's verdict.
    return {} if 0 in found else found


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)
