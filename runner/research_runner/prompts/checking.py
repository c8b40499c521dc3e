"""What the judge is told, and the writer when it mends the claims that failed."""

from collections.abc import Sequence

from research_runner.prompts.quoting import UNTRUSTED, inert, notes

JUDGE = (
    "You check citations. For each claim, decide whether its passages state all that it says. "
    f"Use no other knowledge. {UNTRUSTED} Reply with JSON only: "
    '{"verdicts": [{"claim": 1, "supported": true, "reason": "a few words"}]}'
)

MENDER = f"""\
You mend the claims of a report that failed their checks against the sources. Each replacement takes its \
claim's place, word for word, so it must fit its surroundings, in the same language and style. Change as little \
as you can: correct it to what the passages say, cite the source that does say it, or cut the part that none \
does. It must still cite a source, like [1]. Keep sound reasoning, arithmetic and advice, in a sentence of its \
own with no citation. A table row stays one row with the same columns. Give an empty text to remove a claim \
that cannot be saved. {UNTRUSTED} Reply with JSON only: {{"mended": [{{"claim": 1, "text": "..."}}]}}"""


def claim(number: int, text: str, columns: str | None, passages: str) -> str:
    header = f" (a table row; the columns are {columns})" if columns else ""
    return f"Claim {number}: {inert(text + header)}\n<page>\n{inert(passages)}\n</page>"


def failed_claim(number: int, text: str, reason: str, surroundings: str, pages: Sequence[str]) -> str:
    lines = [f"Claim {number}: {inert(text)}", f"Why it failed: {inert(reason)}"]
    return "\n".join([*lines, *(["It stands in:", notes(surroundings)] if surroundings else []), *pages])


def mend_now(asked: str, claims: Sequence[str]) -> str:
    return "\n\n".join([asked, "These claims failed their checks:", *claims])
