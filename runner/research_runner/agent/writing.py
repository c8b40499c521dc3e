"""Have the model write a draft, and go on with it where it was cut off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from research_core.api.reasons import Reason
from research_core.api.status import Stage
from research_core.text import one_line
from research_runner.agent import prompts, sources
from research_runner.agent.entries import Cut, Writing
from research_runner.agent.notes import Notes
from research_runner.agent.run import Run
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.evidence import escape, parse, select
from research_runner.model.replies import Reply, calls_in_text, looks_like_a_call
from research_runner.model.request import Request, message, shorten, tokens

_MOST_PARTS = 5
_MOST_MISSES = 3
_QUOTED_TOKENS = 3000


@dataclass(frozen=True)
class Text:
    """A draft, put together from its parts."""

    markdown: str
    cut_off: bool
    by_model: bool


def drafted(writings: Sequence[Writing], *, revision: bool) -> Text | None:
    parts = [writing for writing in writings if writing.revision == revision]
    if not parts:
        return None
    markdown = ""
    for part in parts:
        markdown = join(markdown, part.text)
    return Text(markdown, parts[-1].cut_off, parts[-1].by_model)


def join(start: str, rest: str) -> str:
    """Asked to go on, a model may repeat its last words or start again."""
    if len(start.strip()) >= 40 and rest.lstrip().startswith(start.lstrip()[:40]):
        return rest
    for size in range(min(len(start), len(rest), 2000), 11, -1):
        if start.endswith(rest[:size]):
            return start + rest[size:]
    return start + ("\n\n" if start and rest.startswith("#") and not start.endswith("\n") else "") + rest


async def write(run: Run) -> Stage:
    if not run.notes.sources:
        raise _no_evidence(run.notes)
    await run.fetcher.aclose()  # its process's memory is better spent on writing and checking
    further = [prompts.CUT_SHORT] if run.notes.cut else []
    try:
        await compose(run, lambda room: further, revision=False)
    except BudgetSpent as spent:
        await run.transcript.commit(Cut(resource=spent.resource, cause=spent.cause), str(spent))
        if not _parts(run):
            quoted = Writing(revision=False, text=await _quote_the_sources(run), by_model=False)
            await run.transcript.commit(quoted, "quoted the sources, as nothing was left to write with")
    if not _parts(run):
        raise RunFailed(
            Reason.NO_REPORT,
            f"Asked {_MOST_MISSES} times for the report, the model gave no text. If it reasons at length, "
            "raise its output limit in model.parameters; otherwise use another model. Then retry the task.",
        )
    return "check"


async def compose(run: Run, further: Callable[[int], list[str]], *, revision: bool) -> None:
    """Commit a draft's parts. `further` gives the instructions after the sources, within a room."""
    misses = 0

    async def build(room: int) -> Request:
        return await _request(run, room, [*further(room), *([prompts.NOT_A_REPORT] if misses else [])])

    while (
        misses < _MOST_MISSES and len(parts := _parts(run)) < _MOST_PARTS and (not parts or parts[-1].cut_off)
    ):
        reply = await run.chat.ask("write", build)
        if not _is_report(reply, run.notes, goes_on=bool(parts)):
            misses += 1
            continue
        verb = "went on with" if parts else "revised" if revision else "wrote"
        summary = f"{verb} the report ({len(reply.text)} characters{', cut off' if reply.cut_off else ''})"
        part = Writing(revision=revision, text=reply.text, cut_off=reply.cut_off)
        await run.transcript.commit(part, summary, tokens=reply.tokens)


def _parts(run: Run) -> list[Writing]:
    return [entry for entry in run.transcript.current.values() if isinstance(entry, Writing)]


def _is_report(reply: Reply, notes: Notes, *, goes_on: bool) -> bool:
    """A model may still try to call tools. What it says beside a call is no report, unless it cites."""
    text = reply.text
    has_call = any(call.name in prompts.TOOLS for call in calls_in_text(text))
    if looks_like_a_call(text) and (has_call or not goes_on):
        return False
    if reply.calls or has_call:
        return bool(parse(text, notes.source_ids()).claims)
    return bool(text.strip())


async def _request(run: Run, room: int, further: list[str]) -> Request:
    notes = run.notes
    asked = prompts.question(
        run.prompt,
        earlier=notes.earlier_prompt and one_line(notes.earlier_prompt),
        plan=notes.plan.questions if notes.plan else (),
    )
    so_far = []
    if parts := _parts(run):
        text = drafted(parts, revision=parts[0].revision)
        tail = shorten(text.markdown[::-1], max((room - tokens(asked)) // 3, 100))[::-1] if text else ""
        so_far = [message("assistant", tail), message("user", prompts.CONTINUE)]

    def request(pages: str) -> Request:
        system = message("system", prompts.writer(run.today, run.brief.outline))
        return Request([system, message("user", prompts.write_now(pages, asked, *further)), *so_far])

    found = await sources.passages(run, room - request("").tokens)
    pages = [prompts.page(source.id, source.url, source.title, text) for source, text in found]
    while len(pages) > 1 and tokens("\n".join(pages)) > room - request("").tokens:
        pages.pop()
    return request("\n".join(pages))


async def _quote_the_sources(run: Run) -> str:
    """A report that costs nothing: the passages that bear most on the question."""
    lines = [f"# {escape(one_line(run.prompt, 200))}\n"]
    for source, text in await sources.passages(run, _QUOTED_TOKENS):
        best = sources.excerpt(text, select(text, sources.topic(run), limit=500))
        quoted = [
            line for line in best.splitlines() if len(line) > 20 and not line.startswith(("#", "`" * 3))
        ]
        lines += [f"- {escape(line)} [{source.id}]" for line in quoted or [best]]
    return "\n".join(lines)


def _no_evidence(notes: Notes) -> RunFailed:
    nothing = "No page was read, so there is no report."
    if notes.cut and notes.cut.cause:
        return RunFailed(Reason.MODEL_UNAVAILABLE, f"{nothing} The time budget ran out. {notes.cut.cause}.")
    if notes.outage and not notes.answered and not (notes.cut and notes.cut.resource == "time"):
        return RunFailed(Reason.SEARCH_UNAVAILABLE, f"{nothing} Every search failed: {notes.outage}")
    if notes.unreadable:
        url, error = next(iter(notes.unreadable.items()))
        why = f"{len(notes.unreadable)} could not be read, such as {one_line(url, 200)}: {error}"
    elif notes.answered and not notes.offered:
        why = "Every search was empty: reword the prompt, or loosen its sources."
    elif notes.cut:
        why = ""
    else:
        why = "The model never opened one: check that it can call tools."
    spent = f"The {notes.cut.resource} budget was spent first: raise it and retry." if notes.cut else ""
    return RunFailed(Reason.NO_EVIDENCE, f"{nothing} {why} {spent}")
