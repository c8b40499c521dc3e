"""Write a report one section at a time, when its length or its evidence outgrows one request."""

from collections.abc import Sequence
from typing import Any

from research_core.text import counted, one_line
from research_runner.agent import notes, question
from research_runner.agent.writing import draft_sections, length
from research_runner.agent.writing.briefing import Piece
from research_runner.agent.writing.draft_sections import DraftSection
from research_runner.agent.writing.drafts import Manuscript
from research_runner.agent.writing.length import Length
from research_runner.agent.writing.writer import Writer
from research_runner.errors import BudgetSpent, Filtered
from research_runner.journal.entries import Outlined, PlannedSection, Writing
from research_runner.journal.journal import Record
from research_runner.model.json_repair import json_in
from research_runner.model.messages import Message, Reply, Request
from research_runner.model.size import tokens
from research_runner.prompts import quoting
from research_runner.prompts import writing as prompts

_MOST_SECTIONS = 30
_USUAL_WORDS = 2000  # of a report on much evidence, when no length is asked for
_FEWEST_WORDS = 50  # of a section
_WORTH_SPLITTING = 1000  # words; a shorter report cannot use more evidence than one request holds
_TOKENS_PER_SOURCE = 400
_ROOM_FOR_NOTES = 0.4


async def outline(writer: Writer, whole: Piece, wanted: Length | None) -> Outlined | None:
    """Have the model plan the sections, or return None if the report is to be written in one go."""
    journal = writer.journal
    # A restart keeps to the earlier attempt's choice, even if the window has changed since.
    is_outlined, has_begun_whole = journal.in_step(Outlined), journal.in_step(Writing)
    if not is_outlined and (has_begun_whole or not _outgrows_a_request(writer, wanted)):
        return None
    words = wanted.aim if wanted else _USUAL_WORDS
    planned = await journal.once("outline", lambda: _ask(writer, whole, words))
    return planned if planned.sections else None


def _outgrows_a_request(writer: Writer, wanted: Length | None) -> bool:
    known, room = writer.journal.known, writer.model.room
    if wanted and wanted.aim > writer.words_per_reply:
        return True
    if room < quoting.ROOMY or (wanted and wanted.aim < _WORTH_SPLITTING):
        return False
    noted = tokens(notes.text_of(notes.gather(known, ())))
    is_too_much = noted > _ROOM_FOR_NOTES * room or noted + _TOKENS_PER_SOURCE * known.pages > room
    return is_too_much and writer.model.affordable("write") > 4 * room


async def _ask(writer: Writer, whole: Piece, words: int) -> Record[Outlined]:
    task, journal = writer.task, writer.journal
    system = prompts.outliner(
        task.today, words, writer.words_per_reply, whole.headings, is_fixed=whole.is_fixed
    )

    async def build(room: int) -> Request:
        asked = question.asked(task, journal.known)
        room = min(room - tokens([system, asked]) - 100, writer.model.affordable("write") // 15)
        noted = notes.fitting(notes.gather(journal.known, journal.unquotable()), asked, room)
        text = f"{asked}\n\n{prompts.notes(notes.text_of(noted))}" if noted else asked
        return Request([Message("system", system), Message("user", text)])

    try:
        reply = await writer.model.complete_fitted(build, purpose="write")
    except Filtered:
        reply = Reply("")
    entry = read_outline(reply.text, whole.headings, is_fixed=whole.is_fixed)
    return Record(entry, f"outlined {counted(len(entry.sections), 'section')}", reply.tokens)


def read_outline(reply: str, headings: Sequence[str], *, is_fixed: bool) -> Outlined:
    """Read the sections from a reply. `headings` are used if they are fixed, or if the reply has too few."""
    value = next(
        (it for it in json_in(reply) if isinstance(it, dict) and isinstance(it.get("sections"), list)), {}
    )
    given = {
        draft_sections.name_of(it.heading): it
        for it in map(_section, value.get("sections", []))
        if it.heading
    }
    sections = list(given.values())[:_MOST_SECTIONS]
    if is_fixed or len(sections) < 2:
        usual = PlannedSection(
            heading="", share=sum(it.share for it in sections) // len(sections) if sections else 1
        )
        sections = [
            given.get(draft_sections.name_of(it), usual).model_copy(update={"heading": it}) for it in headings
        ]
    title = value.get("title")
    return Outlined(
        title=one_line(title, 200).lstrip("# ") if isinstance(title, str) else "", sections=sections
    )


def _section(item: Any) -> PlannedSection:
    fields = item if isinstance(item, dict) else {"heading": item}
    heading, covers, words = fields.get("heading"), fields.get("covers"), fields.get("words")
    return PlannedSection(
        heading=one_line(heading, 200).lstrip("# ") if isinstance(heading, str) else "",
        covers=one_line(str(covers or ""), 1000),
        share=int(min(max(words, _FEWEST_WORDS), 10**5)) if isinstance(words, int | float) else 400,
    )


async def write(writer: Writer, planned: Outlined, wanted: Length | None) -> Manuscript:
    """Write the sections in order. Each is given its share of the words that are still to be written."""
    done = [DraftSection(f"# {planned.title}", "")] if planned.title else []
    unfinished: list[str] = []
    for at, section in enumerate(planned.sections):
        so_far, left = draft_sections.join(done), planned.sections[at:]
        words = ((wanted.aim if wanted else _USUAL_WORDS) - length.count(so_far)) * section.share
        words = min(max(words // sum(it.share for it in left), _FEWEST_WORDS), writer.words_per_reply)
        later = [it.heading for it in left[1:]]
        piece = Piece(
            instruction=prompts.section(section.heading, section.covers, words, later),
            number=at + 1,
            name=f"section {at + 1} of {len(planned.sections)}",
            headings=[section.heading],
            words=words,
            subject=f"{section.heading}\n{section.covers}" if at and section.covers else "",
            so_far=so_far,
            pieces=len(planned.sections),
            pieces_done=at,
        )
        try:
            written = await writer.compose(piece)
        except (BudgetSpent, Filtered) as stop:
            if any(it.body for it in done):  # what there is gets published, as cut off
                why = "filter" if isinstance(stop, Filtered) else "length"
                await writer.keep(
                    Manuscript(so_far, Writing(revision=False, text="", cut_off=True, cut_by=why))
                )
            raise
        body = draft_sections.only_new(_body(writer.drafts.tidy(written), section.heading, later), so_far)
        done += [DraftSection(f"## {section.heading}", body)] * bool(body)
        unfinished += [section.heading] * written.last_part.cut_off
    return Manuscript(draft_sections.join(done), Writing(revision=False, text="", unfinished=unfinished))


def _body(reply: str, heading: str, later: Sequence[str]) -> str:
    """What a reply has for this section. It may start with a title, or run on into the later sections."""
    found = draft_sections.split(reply)
    names, others = [it.name for it in found], set(map(draft_sections.name_of, later))
    own = draft_sections.name_of(heading)
    first = (
        names.index(own) if own in names else next((at for at, it in enumerate(found) if it.body), len(found))
    )
    last = next((at for at in range(first + 1, len(found)) if names[at] in others), len(found))
    subsections = (f"### {it.title}\n\n{it.body}" for it in found[first + 1 : last])
    # Asked for a report that answers first, a model may put the answer under its title.
    lead = [it.body for it in found[:first] if not it.heading.startswith("##")]
    body = "\n\n".join(filter(None, [*lead, *(it.body for it in found[first : first + 1]), *subsections]))
    opening, _, rest = body.partition("\n")
    return rest.strip() if draft_sections.name_of(opening) == own else body  # its heading in another form
