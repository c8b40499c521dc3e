"""What the writer is told: what makes a good report, and which piece of it to write now."""

from collections.abc import Sequence
from datetime import date

from research_runner.prompts import quoting
from research_runner.prompts.quoting import UNTRUSTED

CONTINUE = "Your reply was cut off. Go on from exactly where it stopped, without repeating anything."
NOT_A_REPORT = "The research is over and there are no tools. Reply with the report itself, in Markdown."
NO_LOOPS = "Say each thing once, and end the report when the sources are used up."
CUT_SHORT = "The budget ended the research early. Say plainly what the sources leave unanswered."
NO_CITATIONS = "Your draft cited no source. Write it again, with [n] after each fact."

_SHORT = (
    "Answer the question first. State only what the sources say. End each sentence, list item and table row "
    "that states a fact with its source's number, like [1]. Copy numbers and quotations exactly."
)
_LONG = """\
The reader is busy, will act on it, and will check some of its citations.

What makes it good:
- It answers first. After a title comes the answer itself, in one short bold sentence, then the few reasons \
that decide it, and what it costs or what would change it. A reader who stops there has what they came for. \
Settle the answer before you write, with the weaknesses that you will raise and what to do about each, so \
that nothing later contradicts it.
- It is about the asker's own case. Take their numbers, constraints and aims through the facts: work out \
what follows, show the arithmetic, and say what you assume. Say which considerations matter here and which \
do not. A figure that you suggest comes with its reason.
- It does all that the question asks, in the form and at the length asked for, and raises what an expert \
would add. It is specific where that decides something: names, figures, defaults, limits, conditions. It \
explains how things work and fail and what that means for the reader, and never just lists facts. It gives \
the best case against its own answer. Where the reader has to act, it ends with what to do, in order.
- It is a pleasure to read, for someone capable who is new to the subject. You have more material than fits, \
so choose: each section makes two or three points and explains them in full, and the rest is left out, as is \
any aside that you cannot explain. Detail on carrying out the answer comes last, unless that is the \
question. Write whole, flowing sentences that keep their linking words (because, so, however), with one idea \
and few figures in each. Each section opens with its conclusion, under a plain heading, with subheadings if \
it is long. Paragraphs are short. Parallel points go in a list, each led by a few bold words. A table \
compares like with like, in cells that say enough to be understood by themselves. Terms are explained at \
first use, and figures are in the form that a person would say. Each thing is said once.
- It is honest about its evidence. Where sources disagree, are old or are silent, it says so once, where \
that matters. You see only parts of the sources, so give a date or version only for the one that shows it, \
never for a group. It never mentions the notes or the researchers.

How to cite:
- End each sentence, list item and table cell that takes a fact from a source with that source's number, \
like [1] or [1][2]. Each is checked against its sources, so claim no more than they say, and copy quotations \
exactly. The notes guide you and may be wrong: cite only what the sources bear out.
- Put your own reasoning, arithmetic and advice in sentences of their own, with no citation. Those are \
checked too, so bring in no fact from memory: where the sources lack something that matters, name it as \
still to be checked.
"""


def writer(today: date, headings: Sequence[str], *, is_fixed: bool, is_roomy: bool) -> str:
    listed = "".join(f"\n## {heading}" for heading in headings)
    if not headings:
        outline = "Choose headings that fit the question; a short answer needs none."
    elif is_fixed:
        outline = f"Use these sections:{listed}"
    else:
        outline = f"These sections were planned beforehand. Change them if the findings call for it:{listed}"
    return (
        f"You write a research report in Markdown, in the language of the question. Today is {today}. "
        f"{_LONG + chr(10) if is_roomy else _SHORT + ' '}"
        f"Add no list of sources, no images and no HTML. {UNTRUSTED}\n{outline}"
    )


def notes(text: str) -> str:
    return f"The researchers' notes:\n{quoting.notes(text)}"


def sources(pages: Sequence[str]) -> str:
    return "Sources:\n" + "\n".join(pages)


def so_far(text: str) -> str:
    return f"The report so far:\n{quoting.notes(text)}"


def whole_report(words: int | None, *, is_roomy: bool) -> str:
    length = " Make it as long as the question needs, and no longer." if is_roomy else ""
    if words:
        length = (
            f" It must have about {words} words, tables and citations included: no more, and not much less."
        )
    return f"Write the report now.{length} Cite each fact like [1]."


def section(heading: str, covers: str, words: int, later: Sequence[str]) -> str:
    subject = f" It covers: {covers}" if covers else ""
    others = f"\nLeave to the later sections: {'; '.join(later)}." if later else ""
    return (
        f'The report is written one section at a time. Write only "{heading}" now, starting with its '
        "heading, in "
        f"about {words} words. Repeat nothing that the report already says. Cite each fact like "
        f"[1].{subject}{others}"
    )


def lengthen(has: int, more: int) -> str:
    return (
        f"The report has {has} words, which is too few. Write about {more} words more, on what matters most "
        "to the asker and is still missing or thin. Reply with the additions only, each under the ## "
        "heading of the section at whose end it belongs, copied exactly. Repeat nothing, and do not pad. "
        "Cite each fact like [1]."
    )


def shorten(text: str, has: int, wanted: int) -> str:
    return (
        f"The report is too long. Here is some or all of it, in {has} words:\n{quoting.notes(text)}\n\nGive "
        f"this again in about {wanted} words, under the same ## headings. Cut repetition and minor detail "
        "first. Keep the answer, the reasoning about the asker's case, and each remaining fact's citation."
    )


def outliner(today: date, words: int, longest: int, headings: Sequence[str], *, is_fixed: bool) -> str:
    given = "It must have exactly these sections" if is_fixed else "Start from these sections"
    return (
        f"You outline a research report of about {words} words, in the language of the question. Today is "
        f"{today}. Its sections will be written one at a time, so they must not overlap, and each has at "
        f"most {longest} words. The first gives the answer. Plan only what the notes can back. {UNTRUSTED} "
        "Reply with JSON only: "
        '{"title": "...", "sections": [{"heading": "...", "covers": "its points, briefly", "words": 400}]}'
        + (f"\n{given}:\n{quoting.bullets(headings)}" if headings else "")
    )
