"""Which saved pages, and which of their passages, bear on a question."""

import asyncio
import re
from collections.abc import Iterable

from research_core.api.task import Brief
from research_runner.agent import prompts
from research_runner.agent.notes import Notes, SavedSource
from research_runner.agent.run import Run
from research_runner.evidence import Span, select
from research_runner.evidence.passages import terms
from research_runner.model.request import BYTES_PER_TOKEN, tokens
from research_runner.tools.urls import canonical

_URL = re.compile(r"https?://[^\s<>\"。，、]+", re.IGNORECASE)
# What the writer is shown of one source, in tokens, unless the researchers asked for more.
_LEAST, _ENOUGH = 200, 1200


def task_urls(brief: Brief, *, in_prompt: bool) -> list[str]:
    urls = list(brief.sources.urls if brief.sources else [])
    if in_prompt:
        # Whether the punctuation after a URL belongs to it is unknown, so both readings count.
        for url in _URL.findall(brief.prompt or ""):
            urls += [url, url.rstrip(".,;:!?'"), url.rstrip(".,;:!?')]*`")]
    return [canonical(url) or url for url in urls]


def by_relevance(notes: Notes, query: str) -> list[SavedSource]:
    wanted = terms(query)
    return sorted(notes.sources.values(), key=lambda s: -len(wanted & terms(f"{s.title}\n{s.excerpt}")))


def excerpt(text: str, spans: Iterable[Span]) -> str:
    return "\n…\n".join(text[start:end].strip() for start, end in spans)


def characters(text: str, limit: int) -> int:
    """How many characters of a text like this make `limit` tokens."""
    sample = text[:: max(1, len(text) // 2000)]
    return min(limit * BYTES_PER_TOKEN, limit * len(sample) // tokens(sample) + 1)


def topic(run: Run) -> str:
    return "\n".join([run.prompt, *(run.notes.plan.questions if run.notes.plan else []), *run.brief.outline])


async def passages(run: Run, room: int) -> list[tuple[SavedSource, str]]:
    """The best of the saved pages in about `room` tokens. There is always at least one."""
    query = topic(run)
    chosen = by_relevance(run.notes, query)[: max(1, room // _LEAST)]
    found = []
    for left, source in zip(range(len(chosen), 0, -1), chosen, strict=True):
        frame = tokens(prompts.page(source.id, source.url, source.title, ""))
        limit = max(room // left - frame, _LEAST // 4)
        branches = [run.notes.shared, *run.notes.branches]
        shown = [span for branch in branches for span in branch.shown.get(source.url, [])]
        page = await run.transcript.page(source.url)
        text = await asyncio.to_thread(_best, page.text, query, shown, limit)
        found.append((source, text))
        room -= frame + tokens(text)
    return sorted(found, key=lambda pair: pair[0].id)


def _best(text: str, query: str, shown: list[Span], limit: int) -> str:
    """What the researchers saw comes first, since they may have asked for it."""
    seen = _merge(shown)
    limit = min(limit, max(_ENOUGH, tokens(excerpt(text, seen))))
    spare = characters(text, limit) - sum(end - start for start, end in seen)
    if spare < 0:
        text, seen, spare = excerpt(text, seen), [], characters(text, limit)
    while True:
        best = excerpt(text, _merge([*seen, *select(text, query, limit=spare, skip=seen)]))
        if tokens(best) <= limit:
            return best
        if spare <= 0:
            text, seen, spare = best, [], len(best)
        spare = min(spare * 9 // 10, spare - (tokens(best) - limit) * len(best) // tokens(best))


def _merge(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 2:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged
