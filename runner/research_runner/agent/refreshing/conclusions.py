"""Find the report's own conclusions and arithmetic that its changed facts have made wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from research_core.api.evidence import Claim
from research_core.report.reader.claims import DraftClaim
from research_runner.checks import dispatch, facts, numbers
from research_runner.checks.checker import CheckContext, listed
from research_runner.checks.dispatch import TOKENS_PER_PLAIN_VERDICT, Batch, fingerprint
from research_runner.checks.judge import Judge
from research_runner.model.messages import Message, Request
from research_runner.model.size import tokens
from research_runner.passages import terms
from research_runner.prompts import checking
from research_runner.prompts import refreshing as prompts

_KEY = "~"  # the suffix of the key of a conclusion's verdict
_LEAST_FACTS = 300  # tokens of the cited claims that go with the conclusions


@dataclass(frozen=True)
class Doubt:
    reason: str
    checker: str

    def on(self, statement: DraftClaim, cited: Claim | None) -> Claim:
        """The statement as a failed claim. `cited` is its earlier verdict, if it cites a source."""
        claim = cited or Claim(
            id=statement.id, text=statement.text, verdict="unsupported", columns=statement.columns
        )
        failure = {"verdict": "unsupported", "basis": None, "reason": self.reason, "checked_by": self.checker}
        return claim.model_copy(update=failure)


async def doubted(
    conclusions: Sequence[DraftClaim],
    report: Sequence[DraftClaim],
    changes: Sequence[tuple[str, str]],
    context: CheckContext,
) -> dict[int, Doubt]:
    """The conclusions that the changes have made wrong, by id.

    `report` has the statements that now hold, and `changes` has each changed claim's words before and after.
    """
    keyed = {fingerprint(it) + _KEY: it for it in conclusions}
    batch_of = partial(_batch, keyed, report, changes, context)
    await dispatch.ask_about(context, list(keyed), batch_of, what="conclusion")
    said, found = dispatch.judgements(context.journal), {}
    current = terms(" ".join([context.question, *(it.text for it in report if it.is_cited)]))
    outdated = terms(" ".join(before for before, _ in changes)) - current
    for key, statement in keyed.items():
        if judgement := said.get(key):
            if not judgement.supported:
                found[statement.id] = Doubt(
                    judgement.reason or "A fact that it rests on has changed.", Judge.name
                )
        elif old := [
            it.written
            for it in facts.of(statement.text).numbers
            if not it.spelled and outdated.intersection(it.values)
        ]:
            reason = f"It repeats a number that has changed: {listed(old)}."
            found[statement.id] = Doubt(reason, numbers.NumbersAreThere.name)
    return found


async def _batch(
    keyed: dict[str, DraftClaim],
    report: Sequence[DraftClaim],
    changes: Sequence[tuple[str, str]],
    context: CheckContext,
    keys: Sequence[str],
    room: int,
) -> Batch:
    """The first conclusions that fit, amid the cited claims that share most words with them."""
    assert context.model
    system, preface = Message("system", prompts.CONCLUSIONS), prompts.changes(changes)
    most = max(context.model.longest_reply // TOKENS_PER_PLAIN_VERDICT, 1)

    def request(lines: Sequence[str]) -> Request:
        text = checking.judge_uncited_now(context.question, lines, room=room, preface=preface)
        return Request([system, Message("user", text)], reply_tokens=TOKENS_PER_PLAIN_VERDICT * len(asked))

    asked: dict[str, str] = {}
    spare = room - request([]).tokens
    for key in keys[:most]:
        line = checking.uncited_claim(len(asked) + 1, keyed[key])
        if asked and tokens([*asked.values(), line]) > spare // 2:
            break
        asked[key] = line
    size, wanted = tokens([*asked.values()]), terms(" ".join([preface, *asked.values()]))
    spare, shown = min(spare - size, max(2 * size, _LEAST_FACTS)), {}
    cited = [it for it in report if it.is_cited and fingerprint(it) + _KEY not in asked]
    for it in sorted(cited, key=lambda it: -len(wanted & terms(it.text))):
        line = checking.surrounding_line(it, has_failed=False)
        if (spare := spare - tokens(line)) >= 0:
            shown[fingerprint(it) + _KEY] = line
    lines = shown | asked
    in_order = dict.fromkeys([*(fingerprint(it) + _KEY for it in report), *asked])
    return Batch(request([lines[key] for key in in_order if key in lines]), len(asked))
