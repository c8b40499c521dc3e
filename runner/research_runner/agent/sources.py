"""Which saved pages, and which of their passages, bear on a question."""

import asyncio
from collections.abc import Collection, Iterable

from research_core.prose.sentences import Span
from research_runner.agent import prompts
from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge, SavedSource
from research_runner.journal.journal import Journal
from research_runner.model.size import BYTES_PER_TOKEN, tokens
from research_runner.passages import select, terms

# What the writer is shown of one source, in tokens, unless the researchers asked for more.
_LEAST, _ENOUGH = 200, 1200


def by_relevance(known: Knowledge, query: str) -> list[SavedSource]:
    wanted = terms(query)
    return sorted(known.sources.values(), key=lambda s: -len(wanted & terms(f"{s.title}\n{s.excerpt}")))


def excerpt(text: str, spans: Iterable[Span]) -> str:
    return "\n…\n".join(text[start:end].strip() for start, end in spans)


def characters(text: str, limit: int) -> int:
    """How many characters of a text like this make `limit` tokens."""
    sample = text[:: max(1, len(text) // 2000)]
    return min(limit * BYTES_PER_TOKEN, limit * len(sample) // tokens(sample) + 1)


def topic(task: Assignment, known: Knowledge) -> str:
    return "\n".join([task.prompt, *(known.plan.questions if known.plan else []), *task.brief.outline])


async def passages(
    journal: Journal, query: str, room: int, *, without: Collection[str] = ()
) -> list[tuple[SavedSource, str]]:
    """The best of the saved pages in about `room` tokens. However small the room, there is one."""
    known = journal.known
    chosen = [source for source in by_relevance(known, query) if source.url not in without][
        : max(1, room // _LEAST)
    ]
    found = []
    for left, source in zip(range(len(chosen), 0, -1), chosen, strict=True):
        frame = tokens(prompts.page(source.id, source.url, source.title, ""))
        limit = max(room // left - frame, _LEAST // 4)
        shown = [span for it in (known.shared, *known.researchers) for span in it.shown.get(source.url, [])]
        page = await journal.document(source.url)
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
