"""Which of the repeated searches' results are read: those that they never listed before."""

from itertools import zip_longest

from research_core.urls import page_key
from research_runner.journal.calls import Call, numbered
from research_runner.journal.entries import Hit, Searched
from research_runner.journal.journal import Journal
from research_runner.journal.refresh_entries import Leads
from research_runner.journal.refreshing import Refreshing
from research_runner.tools.fetch_url import FetchUrl
from research_runner.tools.registry import Toolbox

_MOST_READ = 15  # in one refresh; the others stay new for the next


def of_this_step(journal: Journal, refreshing: Refreshing, tools: Toolbox) -> Leads | None:
    """The calls that read this step's new search results, the best of each search first."""
    old = {page_key(url) for url in (*refreshing.listed, *journal.known.leads_to)}
    found = [[(hit, it.server) for hit in it.hits] for it in journal.in_step(Searched)]
    calls: dict[str, Call] = {}
    for hit, server in (pair for rank in zip_longest(*found) for pair in rank if pair):
        key = hit.key(server)
        if len(calls) < _MOST_READ and page_key(key) not in old and (call := _read(hit, server, tools)):
            calls[key] = call
            old.add(page_key(key))
    ids = numbered(calls.values(), f"new-{journal.step}")
    return Leads(calls=dict(zip(calls, ids, strict=True))) if calls else None


def _read(hit: Hit, server: str, tools: Toolbox) -> Call | None:
    if not server:
        return Call(id="", name=FetchUrl.spec.name, arguments={"url": hit.url})
    if (fetch := tools.get(f"{server}__fetch")) is None:
        return None
    return Call(id="", name=fetch.spec.name, arguments=dict.fromkeys(fetch.spec.required, hit.id))
