"""What stands in for a researcher's earlier turns: its own notes, and a list of what it did."""

from research_runner.agent.researching.answers import Answers, short_hit
from research_runner.journal import entries
from research_runner.model.size import shorten, tokens, within
from research_runner.prompts import research as prompts

# In tokens.
_MOST_LISTED = 3000
_MOST_NOTES = 8000
_ABRIDGED = 120  # of a page that no note covers; the writer still gets all that was read


def summary(answers: Answers, turns: int, room: int) -> str:
    """Summarise the first `turns` turns: the latest notes, searches, pages and unopened results."""
    researcher, withheld = answers.researcher, answers.withheld
    written = [(at, answers.own_words(text)) for at, text in researcher.notes if at < turns]
    noted_until = written[-1][0] if written else 0
    latest = [text for _, text in reversed(written)]
    limit = min(room * 2 // 3, _MOST_NOTES)
    kept = "\n".join(reversed(within(latest, limit) or [shorten(text, limit) for text in latest[:1]]))
    room = min(room - tokens(kept) - 30 if kept else room, _MOST_LISTED)

    exchanges = researcher.exchanges[:turns]
    results = [result for exchange in exchanges for result in exchange.results.values()]
    searches = [it for it in reversed(results) if isinstance(it, entries.Searched) and not it.outage]
    pages = {
        excerpt.url: (excerpt, 0 if at < noted_until else _ABRIDGED)
        for at, exchange in enumerate(exchanges)
        for excerpt in exchange.excerpts
        if excerpt.spans and excerpt.url not in withheld
    }
    closed = {it.requested for it in results if isinstance(it, entries.Read | entries.Unreadable)}
    closed |= pages.keys()
    leads = {hit.url: hit for found in searches for hit in answers.hits(found) if hit.url not in closed}
    room -= tokens(prompts.so_far(queries=[""], pages_read=len(pages), pages=[], leads=[""]))
    return prompts.so_far(
        queries=within((found.query for found in searches), room // 6),
        leads=within(map(short_hit, leads.values()), room // 3),
        pages=within((answers.page(*page) for page in reversed(pages.values())), room // 2),
        pages_read=len(pages),
        notes=kept,
    )
