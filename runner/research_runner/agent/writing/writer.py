"""Have the model write one piece of text, a whole report or a part, and go on where it is cut off."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from research_runner.agent import failures, screening
from research_runner.agent.screening import QuotingRequest
from research_runner.agent.writing import declining, length
from research_runner.agent.writing.briefing import Piece, request_for
from research_runner.agent.writing.drafts import Drafts, Manuscript, joined, manuscript
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.journal.entries import Writing
from research_runner.journal.journal import Journal, Record
from research_runner.model.messages import Reply, ToolSpec
from research_runner.model.model import Model
from research_runner.model.repetition import unloop
from research_runner.model.text_calls import calls_in_text, looks_like_a_call, without_calls
from research_runner.prompts import writing as prompts

_MOST_PARTS = 5
_MOST_TRIES = 3
_WORDS_PER_TOKEN = 0.5  # with citations and tables, and in any script
_MOST_WORDS = 3500  # that models write at a time, whatever their limit


@dataclass
class Writer:
    task: Assignment
    journal: Journal
    model: Model
    drafts: Drafts
    tools: Callable[[], Sequence[ToolSpec]]
    """The researchers' tools, which the model may still try to call."""

    @property
    def words_per_reply(self) -> int:
        return min(int(self.model.longest_reply * _WORDS_PER_TOKEN), _MOST_WORDS)

    async def compose(self, piece: Piece) -> Manuscript:
        """Write a piece, and commit each reply. It may raise BudgetSpent or RunFailed after the first."""
        parts: list[Writing] = []
        while len(parts) < _MOST_PARTS:
            key = f"piece/{piece.number}/{len(parts)}" if piece.number else f"draft/{len(parts)}"
            parts.append(await self.journal.once(key, partial(self._part, piece, parts)))
            if not parts[-1].cut_off or parts[-1].cut_by in (
                "loop",
                "silence",
            ):  # asking it to continue cannot help
                break
        return joined(parts)

    async def keep(self, draft: Manuscript) -> None:
        """Commit the assembled draft, unless the journal already has it as the model's own replies."""
        as_replied = manuscript(self.journal.in_step(Writing), revision=False)
        if not as_replied or as_replied.markdown != draft.markdown:
            whole = draft.last_part.model_copy(update={"text": draft.markdown, "is_assembled": True})
            summary = f"put the report together ({length.count(draft.markdown)} words)"
            await self.journal.add("assembled", whole, summary)

    async def _part(self, piece: Piece, earlier: Sequence[Writing]) -> Record[Writing]:
        goes_on = bool(earlier)
        reminders: dict[str, None] = {}
        looped, spent, said = None, 0, ""

        async def build(room: int, withheld: Collection[str]) -> QuotingRequest:
            unfinished = joined(earlier).markdown if earlier else None
            return await request_for(
                piece, self.task, self.journal, self.model, room, withheld, list(reminders), unfinished
            )

        for _ in range(_MOST_TRIES):
            try:
                request, reply = await screening.complete(
                    self.task, self.journal, self.model, build, purpose="write"
                )
            except (BudgetSpent, RunFailed):
                if looped is None:
                    raise
                break
            spent += reply.tokens
            text = self._report_in(reply, goes_on=goes_on)
            part = _writing(text, reply, piece)
            if reply.refusal or self._declines(text, request, is_whole=not goes_on and not piece.number):
                said = reply.refusal or text
            elif not text.strip():
                reminders[prompts.NOT_A_REPORT] = None
            elif goes_on or part.cut_by != "loop":
                return _record(part, piece, spent, goes_on=goes_on)
            elif looped:
                looped = max(looped, part, key=lambda it: len(it.text))  # a third try would loop too
                break
            else:
                looped = part
                reminders[prompts.NO_LOOPS] = None
        if looped:
            return _record(looped, piece, spent, goes_on=False)
        if piece.number > 1:  # one section must not cost the report the others
            nothing = Writing(revision=False, piece=piece.number, text="", cut_off=True, cut_by="silence")
            return Record(nothing, f"got no text for {piece.name}", spent)
        raise failures.no_report(self.model.path, _MOST_TRIES, declined=said, cut_off=reply.cut_off)

    def _report_in(self, reply: Reply, *, goes_on: bool) -> str:
        """The report text of a reply. Text beside a tool call counts only if it cites a source."""
        text = without_calls(reply.text)
        has_call = bool(reply.calls or text != reply.text or calls_in_text(text, self.tools()))
        if looks_like_a_call(text, self.tools()) and (has_call or not goes_on):
            return ""
        return text if not has_call or self.drafts.parse(text).claims else ""

    def _declines(self, text: str, request: QuotingRequest, *, is_whole: bool) -> bool:
        # A section of advice, or the rest of a sentence that was cut off, is short and may cite nothing.
        may_decline = is_whole or (declining.opens_with_regrets(text) and not text.lstrip().startswith("## "))
        if not text.strip() or not may_decline:
            return False
        shown = "\n".join(quote.text for quote in request.quotes)
        return declining.is_declining(text, claims=len(self.drafts.parse(text).claims), sources=shown)


def _writing(text: str, reply: Reply, piece: Piece) -> Writing:
    kept = unloop(text, cut_off=reply.cut_off)
    part = Writing(revision=piece.is_revision, piece=piece.number, text=kept.text, cut_off=reply.cut_off)
    if kept.ends_in_loop or reply.finish == "filter":
        return part.model_copy(update={"cut_by": "loop" if kept.ends_in_loop else "filter"})
    return part


def _record(part: Writing, piece: Piece, spent: int, *, goes_on: bool) -> Record[Writing]:
    verb = "went on with" if goes_on else "revised" if part.revision else "wrote"
    return Record(
        part, f"{verb} {piece.name} ({len(part.text)} characters{', cut off' * part.cut_off})", spent
    )
