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
from research_runner.passages import terms
from research_runner.prompts import writing as prompts

log = logging.getLogger(__name__)

_MOST_IDLE = 2  # requests in a row that bring the draft no nearer
_FROM_THE_OLD = 0.5  # the least share of a shortened text's words that the original must have
_WORDS_PER_REQUEST = 150  # one more request is allowed for each of this many words wanted


async def fit(writer: Writer, draft: Manuscript, wanted: Length, *, first_piece: int) -> Manuscript:
    """Lengthen or shorten the draft until it fits, or until the model or the budget gives out."""
    text, idle = writer.drafts.tidy(draft), 0
    shortener = _Shortener(writer)
    for number in range(first_piece, first_piece + 4 + wanted.aim // _WORDS_PER_REQUEST):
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
    sections, words = draft_sections.split(text), min(missing, writer.words_per_reply)
    piece = Piece(
        instruction=prompts.lengthen(length.count(text), words),
        number=number,
        name="more of the report",
        headings=draft_sections.main_titles(sections),
        words=words,
        so_far=text,
        pieces=1 + -(-missing // words),
    )
    named, written = draft_sections.by_name(sections), writer.drafts.tidy(await writer.compose(piece))
    for name, addition in draft_sections.by_name(draft_sections.split(written)).items():
        if not (body := draft_sections.only_new(addition.body, text)):
            continue
        # What has no place of its own goes before the last section, which mostly concludes.
        before_last = max(len(sections) - 2, min(len(sections) - 1, 1))
        if addition.heading and (place := named.get(name) or named.get((addition.name, 0))):
            place.body += f"\n\n{body}"
        elif addition.heading and not writer.task.brief.outline:
            sections.insert(before_last + 1, DraftSection(f"## {addition.title}", body))
        else:
            subheading = f"### {addition.title}\n\n" if addition.heading else ""
            sections[before_last].body += f"\n\n{subheading}{body}"
    return draft_sections.join(sections)


class _Shortener:
    """Rewrites as many sections as one reply holds, the longest first, and the others the next time."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._done: set[int] = set()
        """The positions of the sections that have had their turn."""
        self._overrun = 1.0
        """The ratio of the words that the model last wrote to the words that it was asked for."""

    async def shortened(self, text: str, excess: int, number: int) -> str:
        sections = draft_sections.split(text)
        chosen, share = self._choose([it for it in sections if it.body], excess)
        has = length.count(draft_sections.join(chosen))
        words = max(int(has * share / self._overrun), 1)
        piece = Piece(
            instruction=prompts.shorten(draft_sections.join(chosen), has, words),
            number=number,
            name="a shorter text",
            headings=draft_sections.main_titles(chosen),
            words=words,
            needs_sources=False,
        )
        written = await self._writer.compose(piece)
        if written.last_part.cut_off:
            return text
        replies = [it for it in draft_sections.split(self._writer.drafts.tidy(written)) if it.body]
        self._overrun = min(max(length.count(draft_sections.join(replies)) / words, 1), 2)
        old, new = draft_sections.by_name(chosen), draft_sections.by_name(replies)
        pairs = [(old[name], new[name]) for name in old if name in new]
        if not pairs and len(replies) == len(chosen):  # it has reworded the headings
            pairs = list(zip(chosen, replies, strict=True))
        for section, reply in pairs:
            if _is_a_shorter_form(reply.body, section.body, share):
                section.body = reply.body
        return draft_sections.join(sections)

    def _choose(self, sections: list[DraftSection], excess: int) -> tuple[list[DraftSection], float]:
        """Some sections, and the share of their words to keep."""
        sizes = {at: length.count(it.text) for at, it in enumerate(sections)}
        if sum(sizes[at] for at in sizes.keys() - self._done) < 2 * excess:
            self._done.clear()
        waiting = sorted(sizes.keys() - self._done, key=lambda at: (-sizes[at], at))
        share = max(1 - excess / max(sum(sizes[at] for at in waiting), 1), 0.1)
        room, chosen = min(self._writer.words_per_reply / share, self._writer.model.room // 4), set[int]()
        for at in waiting:
            if not chosen or sizes[at] <= room:
                chosen.add(at)
                room -= sizes[at]
        self._done |= chosen
        return [sections[at] for at in sorted(chosen)], share


def _is_a_shorter_form(new: str, old: str, share: float) -> bool:
    """Whether `new` shortens `old`, and is not an apology, a remark on the task or another section."""
    words = terms(new)
    is_enough = length.count(new) >= share * length.count(old) / 4
    return is_enough and len(words & terms(old)) >= _FROM_THE_OLD * len(words)
