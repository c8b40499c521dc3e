"""Read the texts that a model gives in place of failed claims, by their numbers in the request."""

from collections.abc import Sequence

from research_core.api.evidence import Claim
from research_core.report.mending import ClaimTexts
from research_core.report.reader.draft import Draft
from research_runner.agent.check import CheckedDraft
from research_runner.model.json_repair import json_in, objects_in
from research_runner.model.messages import Reply
from research_runner.passages import terms

_ALIKE = 0.5  # the least share of words that a claim and its correction have in common


def in_json(reply: str) -> dict[int, str]:
    found = {}
    for item in objects_in(list(json_in(reply))):
        number, text = str(item.get("claim")), item.get("text")
        if number.isdecimal() and len(number) < 6 and isinstance(text, str):
            found[int(number)] = text.strip()
    # A model that counts from zero would give each claim its neighbour's text.
    return {} if 0 in found else found


def in_prose(draft: Draft, reply: Reply, first: CheckedDraft, batch: Sequence[Claim]) -> dict[int, str]:
    """Read a reply of sentences, or a whole report, by giving each claim the sentence most like it."""
    offered = {claim: terms(claim.text) for claim in draft.claims[: -1 if reply.cut_off else None]}
    standing = {(claim.text, tuple(claim.sources)): claim.verdict for claim in first.claims}
    texts, found = ClaimTexts(draft), {}
    for number, claim in enumerate(batch, start=1):
        own = terms(claim.text)
        alike = {other: len(own & words) / max(len(own | words), 1) for other, words in offered.items()}
        if not alike or alike[best := max(alike, key=alike.__getitem__)] < _ALIKE:
            continue
        if (best.text, best.sources) not in standing:
            found[number] = texts.of(best.id)
            del offered[best]
        elif standing[best.text, best.sources] != "unsupported":
            found[number] = ""  # the report has the right version already
    return found
