"""Have the model write a draft, and go on with it where it was cut off."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from research_core.api.status import Stage
from research_core.report.writers.escaping import escape
from research_core.text import one_line
from research_runner.agent import declining, failures, prompts, screening, sources
from research_runner.agent.drafts import Drafts, manuscript
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent, Filtered, RunFailed
from research_runner.journal.entries import BudgetStop, Writing
from research_runner.journal.journal import Journal, Record
from research_runner.model.messages import Message, Reply, Request, ToolSpec
from research_runner.model.model import Model
from research_runner.model.repetition import unloop
from research_runner.model.size import shorten, tokens
from research_runner.model.text_calls import calls_in_text, looks_like_a_call, without_calls
from research_runner.passages import select
from research_runner.tools.registry import Toolbox

_MOST_PARTS = 5
_MOST_TRIES = 3
_QUOTED_TOKENS = 3000

Instructions = Callable[[int], list[str]]
"""What a request says after the sources, within a room in tokens."""


@dataclass
class Writer:
    task: Assignment
    journal: Journal
    model: Model
    drafts: Drafts
    tools: Sequence[ToolSpec]
    """Those of the research, which the model may still try to call."""

    async def compose(self, instructions: Instructions, *, revision: bool) -> None:
        """Commit a draft's parts. Raises BudgetSpent or RunFailed, perhaps after the first."""
        for number in range(_MOST_PARTS):
            part = await self.journal.once(f"draft/{number}", partial(self._part, instructions, revision))
            if not part.cut_off or part.cut_by == "loop":  # asked to go on, a loop does
                return

    async def _part(self, instructions: Instructions, revision: bool) -> Record[Writing]:
        goes_on = bool(self.journal.in_step(Writing))
        reminders: list[str] = []
        looped, spent, said = None, 0, ""
        for _ in range(_MOST_TRIES):
            build = partial(self._request, lambda room: [*instructions(room), *dict.fromkeys(reminders)])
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
            part = _writing(text, reply, revision)
            if reply.refusal or self._declines(text, request, goes_on=goes_on):
                said = reply.refusal or text
            elif not text.strip():
                reminders.append(prompts.NOT_A_REPORT)
            elif goes_on or part.cut_by != "loop":
                return _record(part, spent, goes_on=goes_on)
            elif looped:
                looped = max(looped, part, key=lambda it: len(it.text))  # a third try would loop too
                break
            else:
                looped = part
                reminders.append(prompts.NO_LOOPS)
        if looped:
            return _record(looped, spent, goes_on=False)
        raise failures.no_report(self.model.path, _MOST_TRIES, declined=said, cut_off=reply.cut_off)

    def _report_in(self, reply: Reply, *, goes_on: bool) -> str:
        """A model may still try to call tools. What it says beside a call is no report, unless it cites."""
        text = without_calls(reply.text)
        has_call = bool(reply.calls or text != reply.text or calls_in_text(text, self.tools))
        if looks_like_a_call(text, self.tools) and (has_call or not goes_on):
            return ""
        return text if not has_call or self.drafts.parse(text).claims else ""

    def _declines(self, text: str, request: QuotingRequest, *, goes_on: bool) -> bool:
        # The rest of a sentence that was cut off is short, and may cite nothing.
        if not text.strip() or (goes_on and not declining.opens_with_regrets(text)):
            return False
        shown = "\n".join(quote.text for quote in request.quotes)
        return declining.is_declining(text, claims=len(self.drafts.parse(text).claims), sources=shown)

    async def _request(
        self, instructions: Instructions, room: int, withheld: Collection[str]
    ) -> QuotingRequest:
        task, known = self.task, self.journal.known
        plan = known.plan.questions if known.plan else ()
        asked, further = (
            prompts.question(task.prompt, earlier=known.earlier_prompt, plan=plan),
            instructions(room),
        )
        so_far = []
        if parts := self.journal.in_step(Writing):
            written = manuscript(parts, revision=parts[0].revision)
            tail = (
                shorten(written.markdown[::-1], max((room - tokens(asked)) // 3, 100))[::-1]
                if written
                else ""
            )
            so_far = [Message("assistant", tail), Message("user", prompts.CONTINUE)]

        def messages(pages: str) -> list[Message]:
            system = Message("system", prompts.writer(task.today, task.brief.outline))
            return [system, Message("user", prompts.write_now(pages, asked, *further)), *so_far]

        room -= Request(messages("")).tokens
        found = await sources.passages(self.journal, sources.topic(task, known), room, without=withheld)
        if not found:
            raise Filtered("The model's service refuses every page that was read.", certain=True)
        pages = [prompts.page(source.id, source.url, source.title, text) for source, text in found]
        while len(pages) > 1 and tokens("\n".join(pages)) > room:
            pages.pop()
        quotes = [Quote(source.url, source.title, text) for source, text in found[: len(pages)]]
        return QuotingRequest(messages("\n".join(pages)), quotes=quotes)


def _writing(text: str, reply: Reply, revision: bool) -> Writing:
    kept = unloop(text, cut_off=reply.cut_off)
    part = Writing(revision=revision, text=kept.text, cut_off=reply.cut_off)
    if kept.ends_in_loop or reply.finish == "filter":
        return part.model_copy(update={"cut_by": "loop" if kept.ends_in_loop else "filter"})
    return part


def _record(part: Writing, spent: int, *, goes_on: bool) -> Record[Writing]:
    verb = "went on with" if goes_on else "revised" if part.revision else "wrote"
    return Record(part, f"{verb} the report ({len(part.text)} characters{', cut off' * part.cut_off})", spent)


async def write(writer: Writer, tools: Toolbox) -> Stage:
    journal = writer.journal
    if not journal.known.sources:
        raise failures.no_evidence(journal.known)
    await tools.aclose()  # their memory is better spent on writing and checking
    further = [prompts.CUT_SHORT] if journal.known.budget_stop else []
    try:
        if not journal.in_step(BudgetStop):
            await writer.compose(lambda room: further, revision=False)
    except BudgetSpent as spent:
        await journal.add("budget", BudgetStop(resource=spent.resource, cause=spent.cause), str(spent))
    except (failures.NoReport, Filtered):
        if not journal.in_step(Writing):  # otherwise what there is gets published, as cut off
            raise
    if not journal.in_step(Writing):
        await journal.once("quotations", partial(_quote_the_sources, writer.task, journal))
    return "check"


async def _quote_the_sources(task: Assignment, journal: Journal) -> Record[Writing]:
    """A report that costs nothing: the passages that bear most on the question."""
    lines, topic = [f"# {escape(one_line(task.prompt, 200))}\n"], sources.topic(task, journal.known)
    for source, text in await sources.passages(journal, topic, _QUOTED_TOKENS, without=journal.withheld()):
        best = sources.excerpt(text, select(text, topic, limit=500))
        quoted = [
            line for line in best.splitlines() if len(line) > 20 and not line.startswith(("#", "`" * 3))
        ]
        lines += [f"- {escape(line)} [{source.id}]" for line in quoted or [best]]
    entry = Writing(revision=False, text="\n".join(lines), by_model=False)
    return Record(entry, "quoted the sources, as nothing was left to write with")
