"""Bring a draft to the length that was asked for, by additions to it or by shortening its sections."""

import logging
from dataclasses import replace

from research_runner.agent import draft_sections, length
from research_runner.agent.briefing import Piece
from research_runner.agent.draft_sections import DraftSection
from research_runner.agent.drafts import Manuscript
from research_runner.agent.length import Length
from research_runner.agent.writer import Writer
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.prompts import writing as prompts

log = logging.getLogger(__name__)

_MOST_IDLE = 2  # requests in a row that bring the draft no nearer
_WORDS_A_REQUEST = 150  # the least that is worth going on for, on average


async def fit(writer: Writer, draft: Manuscript, wanted: Length, *, first_piece: int) -> Manuscript:
    """It gives up when the model or the budget does, since a report of the wrong length is still a report."""
    text, idle = writer.drafts.tidy(draft), 0
    shortened: set[str] = set()
    for number in range(first_piece, first_piece + 4 + wanted.aim // _WORDS_A_REQUEST):
        has = length.count(text)
        if wanted.holds(has) or idle == _MOST_IDLE:
            break
        try:
            if has < wanted.aim:
                changed = await _lengthened(writer, text, wanted.aim - has, number)
            else:
                changed = await _shortened(writer, text, has - wanted.aim, number, shortened)
        except (BudgetSpent, RunFailed) as stop:
            log.warning("The report stays at %d words: %s", has, stop)
            break
        is_nearer = abs(length.count(changed) - wanted.aim) < abs(has - wanted.aim)
        if is_nearer and (writer.drafts.parse(changed).claims or not writer.drafts.parse(text).claims):
            text, idle, draft = changed, 0, replace(draft, markdown=changed)
        else:
            idle += 1
    return draft


async def _lengthened(writer: Writer, text: str, missing: int, number: int) -> str:
    sections, words = draft_sections.split(text), min(missing, writer.words_a_reply)
    piece = Piece(
        instruction=prompts.lengthen(length.count(text), words),
        number=number,
        name="more of the report",
        headings=[it.heading.lstrip("# ") for it in sections if it.heading.startswith("## ")],
        words=words,
        so_far=text,
        pieces_left=1 + -(-missing // words),
    )
    by_name = {section.name: section for section in sections}
    for addition in draft_sections.split(writer.drafts.tidy(await writer.compose(piece))):
        if not (body := draft_sections.only_new(addition.body, text)):
            continue
        # What has no place of its own goes before the last section, which mostly concludes.
        before_last = max(len(sections) - 2, min(len(sections) - 1, 1))
        if addition.heading and addition.name in by_name:
            by_name[addition.name].body += f"\n\n{body}"
        elif addition.heading and not writer.task.brief.outline:
            sections.insert(before_last + 1, DraftSection(f"## {addition.heading.lstrip('# ')}", body))
        else:
            subheading = f"### {addition.heading.lstrip('# ')}\n\n" if addition.heading else ""
            sections[before_last].body += f"\n\n{subheading}{body}"
    return draft_sections.join(sections)


async def _shortened(writer: Writer, text: str, excess: int, number: int, shortened: set[str]) -> str:
    """As many sections as one reply holds, the longest first. `shortened` names those that had their turn."""
    sections = draft_sections.split(text)
    waiting = [it for it in sections if it.body and it.name not in shortened] or [
        it for it in sections if it.body
    ]
    kept = max(1 - excess / max(sum(length.count(it.text) for it in waiting), 1), 0.2)
    names, has = set[str](), 0
    for section in sorted(waiting, key=lambda it: -length.count(it.text)):
        if not names or has + length.count(section.text) <= min(
            writer.words_a_reply / kept, writer.model.room // 4
        ):
            names.add(section.name)
            has += length.count(section.text)
    shortened |= names
    chosen = [section for section in sections if section.name in names]
    piece = Piece(
        instruction=prompts.shorten(draft_sections.join(chosen), has, int(has * kept)),
        number=number,
        name="a shorter text",
        headings=[it.heading.lstrip("# ") for it in chosen if it.heading.startswith("## ")],
        words=int(has * kept),
        needs_sources=False,
    )
    written = await writer.compose(piece)
    if written.last_part.cut_off:
        return text
    replies = [it for it in draft_sections.split(writer.drafts.tidy(written)) if it.body]
    bodies = {it.name: it.body for it in replies}
    for at, section in enumerate(chosen):
        # A model may reword the headings, and then only their order says which is which.
        in_place = replies[at].body if len(replies) == len(chosen) else section.body
        section.body = bodies.get(section.name, in_place)
    return draft_sections.join(sections)
