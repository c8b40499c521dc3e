"""Have a model judge, in batches, whether each claim's passages support it."""

import hashlib
import logging
import re
from collections.abc import Sequence
from functools import partial

from research_core.api import evidence
from research_core.text import one_line
from research_runner.checks.checker import Checker, Verdict
from research_runner.checks.readings import Case, Documents
from research_runner.errors import BudgetSpent, Filtered, RunFailed
from research_runner.journal.entries import Judged, Judgement
from research_runner.journal.journal import Record
from research_runner.model.json_repair import json_in, objects_in
from research_runner.model.messages import Message, Request
from research_runner.model.model import Model
from research_runner.model.size import shorten, tokens
from research_runner.prompts import checking as prompts
from research_runner.wording import counted

log = logging.getLogger(__name__)

_BATCH = 10
_YES, _NO = ("true", "yes", "supported"), ("false", "no", "unsupported", "not supported", "not_supported")
_PLAIN_VERDICT = re.compile(
    rf"^[-* ]*(?:claim )?(?P<claim>\d+)[.:)* -]+(?P<supported>{'|'.join((*_YES, *_NO))})\**"
    r"(?:[.:]| [-–—] |[ ]*$)(?P<reason>.*)",
    re.IGNORECASE | re.MULTILINE,
)


class Judge(Checker):
    """A claim that it does not judge keeps its verdict from code, so no failure here loses the report."""

    name = "judge"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        journal, model = self.context.journal, self.context.model
        while model and (waiting := self._unjudged(claims)):
            try:
                await journal.once(
                    f"verdicts/{len(journal.in_step(Judged))}", partial(_judge, model, waiting)
                )
            except (BudgetSpent, RunFailed) as stop:
                log.warning("Left %s unjudged: %s", counted(len(waiting), "claim"), stop)
                break
        known, verdicts = self._judgements(), []
        for case in claims:
            if judgement := known.get(_fingerprint(case)):
                said: evidence.Verdict = "supported" if judgement.supported else "unsupported"
                reason = judgement.reason or f"The judge found it {said}."
                verdicts.append(self.verdict(case, said, reason))
        return verdicts

    def _judgements(self) -> dict[str, Judgement | None]:
        known = dict(self.context.journal.known.judgements)
        for entry in self.context.journal.in_step(Judged):
            known |= entry.claims
        return known

    def _unjudged(self, claims: Sequence[Case]) -> list[Case]:
        known = self._judgements()
        return list({key: case for case in claims if (key := _fingerprint(case)) not in known}.values())


def _fingerprint(case: Case) -> str:
    """A claim that a revision leaves alone keeps its verdict. This is a stored format."""
    claim = case.claim
    return hashlib.sha256(f"{list(claim.sources)}{claim.columns}{claim.text}".encode()).hexdigest()[:16]


async def _judge(model: Model, waiting: Sequence[Case]) -> Record[Judged]:
    """One call, on as many of the first claims as fit."""
    batch: list[Case] = []

    async def build(room: int) -> Request:
        system, shown = Message("system", prompts.JUDGE), []
        room -= system.tokens + Message("user", "").tokens
        batch.clear()
        for case in waiting[:_BATCH]:
            claim = case.claim
            passages = "\n\n".join(f"[{it.source}]\n" + "\n…\n".join(it.best) for it in case.readings)
            if not batch:
                passages = shorten(passages, max(room - tokens(claim.text) - 60, 500))
            text = prompts.claim(len(batch) + 1, claim.text, claim.columns, passages)
            room -= tokens(text) + 2
            if batch and room < 0:
                break
            batch.append(case)
            shown.append(text)
        return Request([system, Message("user", "\n\n".join(shown))])

    try:
        reply = await model.complete_fitted(build, purpose="judge")
        found, spent = read_verdicts(reply.text), reply.tokens
    except Filtered as refusal:
        if len(batch) > 1:  # one passage must not cost the others their verdicts
            return await _judge(model, batch[: len(batch) // 2])
        log.warning("The judge was refused a claim: %s", refusal)
        found, spent = {}, 0
    entry = Judged(claims={_fingerprint(case): found.get(n) for n, case in enumerate(batch, start=1)})
    answered = sum(verdict is not None for verdict in entry.claims.values())
    return Record(entry, f"judged {answered} of {counted(len(batch), 'claim')}", spent)


def read_verdicts(text: str) -> dict[int, Judgement]:
    """By claim number. Anything but a plain yes or no is no verdict."""
    found = {}
    items = list(objects_in(list(json_in(text)))) or [m.groupdict() for m in _PLAIN_VERDICT.finditer(text)]
    for item in items:
        number = str(item.get("claim", item.get("id")))
        said = str(item.get("supported", item.get("verdict"))).strip().lower()
        if number.isdecimal() and len(number) < 6 and said in (*_YES, *_NO):
            found[int(number)] = Judgement(
                supported=said in _YES, reason=one_line(str(item.get("reason") or ""))
            )
    # A judge that counts from zero would give each claim its neighbour's verdict.
    return {} if 0 in found else found
