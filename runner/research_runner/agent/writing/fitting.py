"""Bring a draft to the length that was asked for, by additions to it or by shortening its sections."""

import logging
from dataclasses import replace

from research_runner.agent.writing import draft_sections, length
from research_runner.agent.writing.briefing import Piece
from research_runner.agent.writing.draft_sections import DraftSection
from research_runner.agent.writing.drafts import Manuscript
from research_runner.agent.writing.length import Length
from research_runner.agent.writing.writer import Writer
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.prompts import writing as prompts

log = logging.getLogger(__name__)

_MOST_IDLE = 2  # requests in a row that bring the draft no nearer
_WORDS_A_REQUEST = 150  # the least that is worth going on for, on average


async def fit(writer: Writer, draft: Manuscript, wanted: Length, *, first_piece: int) -> Manuscript:
    """It gives up when the model or the budget does, since a report of the wrong length is still a report."""
    text, idle = writer.drafts.tidy(draft), 0
    shortener = _Shortener(writer)
    for number in range(first_piece, first_piece + 4 + wanted.aim // _WORDS_A_REQUEST):
        has = length.count(text)
        if wanted.holds(has) or idle == _MOST_IDLE:
            break
        try:
            if has < wanted.aim:
                changed = await _lengthened(writer, text, wanted.aim - has, number)
            else:
                changed = await shortener.shortened(text, has - wanted.aim, number)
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
        pieces=1 + -(-missing // words),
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


class _Shortener:
    """Rewrites as many sections as one reply holds, the longest first, and the others the next time."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._done: set[str] = set()
        self._overrun = 1.0
        """How much more than it was asked for the model wrote the last time."""

    async def shortened(self, text: str, excess: int, number: int) -> str:
        sections = draft_sections.split(text)
        chosen, share = self._choose([it for it in sections if it.body], excess)
        has = length.count(draft_sections.join(chosen))
        words = max(int(has * share / self._overrun), 1)
        piece = Piece(
            instruction=prompts.shorten(draft_sections.join(chosen), has, words),
            number=number,
            name="a shorter text",
            headings=[it.heading.lstrip("# ") for it in chosen if it.heading.startswith("## ")],
            words=words,
            needs_sources=False,
        )
        written = await self._writer.compose(piece)
        if written.last_part.cut_off:
            return text
        replies = [it for it in draft_sections.split(self._writer.drafts.tidy(written)) if it.body]
        self._overrun = min(max(length.count(draft_sections.join(replies)) / words, 1), 2)
        bodies = {it.name: it.body for it in replies}
        for at, section in enumerate(chosen):
            # A model may reword the headings, and then only their order says which is which.
            in_place = replies[at].body if len(replies) == len(chosen) else section.body
            section.body = bodies.get(section.name, in_place)
        return draft_sections.join(sections)

    def _choose(self, sections: list[DraftSection], excess: int) -> tuple[list[DraftSection], float]:
        """Some sections, and the share of their words to keep."""
        sizes = {it.name: length.count(it.text) for it in sections}
        if sum(sizes[name] for name in sizes.keys() - self._done) < 2 * excess:
            self._done.clear()
        waiting = sorted(sizes.keys() - self._done, key=lambda name: (-sizes[name], name))
        share = max(1 - excess / max(sum(sizes[name] for name in waiting), 1), 0.1)
        room, names = min(self._writer.words_a_reply / share, self._writer.model.room // 4), set[str]()
        for name in waiting:
            if not names or sizes[name] <= room:
                names.add(name)
                room -= sizes[name]
        self._done |= names
        return [it for it in sections if it.name in names], share
