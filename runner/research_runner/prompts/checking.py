"""What the judge is told, and the writer when it mends the claims that failed."""

from collections.abc import Sequence

from research_core.prose.scripts import length_in_words
from research_core.report.reader.claims import DraftClaim
from research_runner.model.size import shorten
from research_runner.prompts.quoting import UNTRUSTED, inert, notes

_VERDICTS = (
    '{"verdicts": [{"claim": 1, "evidence": [4, 5], "reason": "a few words", "supported": true, '
    '"basis": "stated"}]}'
)
_SHORT_JUDGE = (
    "You check citations. For each claim, decide whether the sources that it cites back every fact in it. "
    "Rewording, rounding and arithmetic count as backed. Use no other knowledge. "
)
_LONG_JUDGE = """\
You check the citations of a report. For each claim, go through its facts one by one, and decide whether the \
sources that it cites back them all. Use no other source, and no knowledge of your own.

A fact is backed if the passages, with their titles, dates and headings, state it, or leave no doubt of it. \
Rewording, summarising, translation, rounding and right arithmetic all count. Do not fail a claim for its \
wording: a loose descriptive word, the usual name for what is described, or the name of the page's own \
publisher. These need no source: what the user's question says, if one is given; who or what the sentence is \
about, where the passages are evidently about the same; and the writer's own advice or assessment, such as \
the verdict in a table row.

A claim fails if the passages contradict it, if a correction or update among them overturns it, if it is \
plainly stronger or more general than they are, or if it adds even one piece of information that they do not \
give, such as a name, date, number, place, purpose, cause or consequence. That the addition is likely, well \
known or fits the passages does not back it.

A hint comes from matching words and numbers. It shows where to look, and is often wrong.

"""

_CELLS = (
    "Its citations are for the cells that state a source's facts. A cell that only sums up, compares, "
    "reasons or says what anyone in the field knows needs no source."
)

UNCITED = f"""\
You check the sentences of a report that cite no source. You are given the report's sentences in order. \
Judge those that begin with "Claim". Those marked (cited) are checked elsewhere: take them as true.

A claim is supported if it needs no source: advice, an opinion or judgement, a transition, a heading, a \
remark on the report or its evidence, a pointer to something that is still to be checked, an assumption or \
made-up example that is plainly one, something that the question says, the meaning of a term, or what \
restates or follows from these and the cited sentences by arithmetic or reasoning. In a table row, look at \
each cell.

It is not supported if it asserts a fact about the world that the reader would have to look up and that \
nothing cited gives, such as a figure, date, event, quotation, or what a named product, person or law does; \
or if its arithmetic is wrong; or if it contradicts a cited sentence.

{UNTRUSTED} Reply with JSON only, for every claim, with a reason only where it fails: \
{{"verdicts": [{{"claim": 1, "supported": true}}, {{"claim": 2, "supported": false, "reason": "..."}}]}}"""

MENDER = f"""\
You mend the claims of a report that failed their checks against the sources. Your text takes the claim's \
place as it is, so it must fit its surroundings, in the same language and style. Change as little as you \
can: correct the claim to what the passages say, cite the source that does say it, or cut the part that none \
does. A fact must cite its source, like [1]; dropping the citation mends nothing. Keep sound reasoning, \
arithmetic and advice, in a sentence of its own with no citation. A table row stays one row with the same \
columns. Give an empty text to remove a claim of which nothing can be saved, rather than a reminder to check \
it. {UNTRUSTED} Reply with JSON only: {{"mended": [{{"claim": 1, "text": "..."}}]}}"""


def judge(*, is_roomy: bool) -> str:
    return (
        f"{_LONG_JUDGE if is_roomy else _SHORT_JUDGE}{UNTRUSTED} Reply with JSON only: {_VERDICTS}. "
        "evidence has the labels of the few sentences that you rely on, the most telling first: 4 for <s4>. "
        'basis, for a supported claim, is "stated", or "inferred" if it takes reasoning or arithmetic.'
    )


def claim(number: int, claim: DraftClaim, doubts: Sequence[str]) -> str:
    lines = [f"Claim {number}: {claim.text}{_columns(claim)}"]
    lines.append(f"It cites: {''.join(f'[{source}]' for source in claim.sources)}")
    lines += [_CELLS] * bool(claim.columns)
    lines += [f"The sentence before it, not to be judged: {claim.context}"] * bool(claim.context)
    return inert("\n".join([*lines, *(f"Hint: {doubt}" for doubt in doubts)]))


def judge_now(question: str, pages: Sequence[str], claims: Sequence[str], *, room: int) -> str:
    return "\n\n".join([*_opening(question, room), "\n".join(pages), *claims])


def uncited_claim(number: int, claim: DraftClaim) -> str:
    """The claim's line, after any short label such as "Vacuum." that it needs to make sense."""
    label = f"(not to be judged) {claim.context}\n" if 0 < length_in_words(claim.context) < 3 else ""
    return f"{label}Claim {number}: {claim.text}{_columns(claim)}"


def surrounding_line(statement: DraftClaim, *, has_failed: bool) -> str:
    if has_failed:
        return f"(failed its check, so it backs nothing) {statement.text}"
    return f"({'cited' if statement.is_cited else 'not to be judged'}) {statement.text}"


def judge_uncited_now(question: str, lines: Sequence[str], *, room: int, preface: str = "") -> str:
    return "\n\n".join([*_opening(question, room, preface), notes("\n".join(lines))])


def failed_claim(number: int, text: str, reason: str, surroundings: str, pages: Sequence[str]) -> str:
    lines = [f"Claim {number}: {inert(text)}", f"Why it failed: {inert(reason)}"]
    return "\n".join([*lines, *(["It stands in:", notes(surroundings)] if surroundings else []), *pages])


def mend_now(question: str, claims: Sequence[str], *, room: int, preface: str = "") -> str:
    return "\n\n".join([*_opening(question, room, preface), "These claims failed their checks:", *claims])


def _opening(question: str, room: int, preface: str = "") -> list[str]:
    """The question and the preface, shortened so that they cannot crowd out the passages."""
    asked = [f"Question: {shorten(question, room // 3)}"] if question else []
    return [*asked, shorten(preface, room // 4)] if preface else asked


def _columns(claim: DraftClaim) -> str:
    return f" (a table row; the columns are {claim.columns})" if claim.columns else ""
