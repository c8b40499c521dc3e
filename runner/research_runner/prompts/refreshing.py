"""What the writer and the judge are told when a published report is brought up to date."""

from collections.abc import Sequence
from datetime import date

from research_runner.prompts.quoting import UNTRUSTED, notes

CONCLUSIONS = f"""\
Some facts of a report have changed. You are given the changes, and then sentences of the report in order. \
Judge those that begin with "Claim": they are its conclusions, advice and arithmetic, which were sound \
before the changes. Those marked (cited) are up to date: take them as true.

A claim is supported if it can stay as it is, because no change bears on it or it still holds. It is not \
supported if a change makes it wrong or misleading: it repeats an old fact, its arithmetic starts from an \
old figure, or its conclusion no longer follows. Never fail one for any other reason.

{UNTRUSTED} Reply with JSON only, for every claim, with a reason only where it fails: \
{{"verdicts": [{{"claim": 1, "supported": true}}, {{"claim": 2, "supported": false, "reason": "..."}}]}}"""

UPDATING = (
    "The report was written earlier, and its sources have since changed or been withdrawn. Say what holds "
    "now, as if writing for the first time: the reader gets a list of the changes elsewhere."
)


def changes(pairs: Sequence[tuple[str, str]]) -> str:
    """List the changes. Each pair has a claim's words before and after, of which one may be empty."""
    return "What has changed:\n" + notes("\n".join(_change(*pair) for pair in pairs))


def _change(before: str, after: str) -> str:
    if before and after:
        return f"- Was: {before}\n  Now: {after}"
    return f"- New: {after}" if after else f"- No longer backed by any source: {before}"


def adder(today: date) -> str:
    return (
        f"You keep a published research report up to date. Today is {today}. You are given its headings with "
        "some of its sentences, and sources that have appeared since. Add only what the asker would want to "
        "be told now: a fact that changes, contradicts or clearly sharpens the answer. Most new sources add "
        "nothing. Never repeat what the report says, even in other words. Write a few plain sentences, in "
        "the report's language and style, under the ## heading of the section at whose end they belong, "
        "copied exactly. State the facts as a first edition would, and never speak of the report itself, "
        "whose conclusions are revised later. Where a source disagrees with a cited fact, say so. End each "
        "sentence with its source's number, like [1], and claim no more than that source says. If there is "
        f"nothing to add, reply NOTHING. {UNTRUSTED}"
    )


def add_now(question: str, report: str, pages: Sequence[str]) -> str:
    return "\n\n".join(
        [question, f"The report, in part:\n{notes(report)}", "New sources:\n" + "\n".join(pages)]
    )
