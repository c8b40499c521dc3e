"""A tool's result as the text that its researcher is sent."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from research_core.text import one_line
from research_runner.agent import notes
from research_runner.agent.researching.excerpts import Excerpts
from research_runner.journal import entries
from research_runner.journal.entries import Excerpt, Hit
from research_runner.journal.researcher import Exchange, Researcher
from research_runner.model.size import shorten, tokens, within
from research_runner.prompts import quoting
from research_runner.prompts import research as prompts


@dataclass(frozen=True)
class Answers:
    """Renders one researcher's results. A `limit` is in tokens, and None means no limit."""

    researcher: Researcher
    excerpts: Excerpts
    withheld: Collection[str]

    def to(self, exchange: Exchange, limit: int | None) -> list[str]:
        return [self._answer(exchange.results[call.id], limit) for call in exchange.turn.calls]

    def own_words(self, text: str) -> str:
        """What the researcher itself wrote, less its notes on pages that are now withheld."""
        return notes.without(text, self.researcher, self.withheld)

    def hits(self, found: entries.Searched) -> list[Hit]:
        return [hit for hit in found.hits if hit.url not in self.withheld]

    def page(self, excerpt: Excerpt, limit: int | None) -> str:
        if excerpt.url in self.withheld:
            return prompts.WITHHELD
        label = self.researcher.labels[excerpt.url]
        if not excerpt.spans:
            return prompts.COPY.format(label=label) if excerpt.is_copy else prompts.NOTHING_MORE
        shown = self.excerpts[excerpt]

        def quoted(text: str) -> str:
            return quoting.page(label, excerpt.url, excerpt.title, text, published=shown.published)

        links = [link for link in excerpt.links if link not in self.withheld]
        text = prompts.with_references(shown.text, other_sections=excerpt.other_sections, links=links)
        whole = quoted(text) + (f"\n{prompts.MORE_ON_PAGE}" if excerpt.more else "")
        whole += f"\n{prompts.IN_PART}" if excerpt.truncated else ""
        whole += f"\n{prompts.COPY.format(label=label)}" if excerpt.is_copy else ""
        if limit is None or tokens(whole) <= limit:
            return whole
        return quoted(shorten(shown.text, limit - tokens(quoted(""))) + "…")

    def _answer(self, result: entries.ToolResult, limit: int | None) -> str:
        match result:
            case entries.Searched(outage=None):
                return _results(hits, limit) if (hits := self.hits(result)) else prompts.NO_RESULTS
            case entries.Searched():
                return result.outage if result.server and result.outage else prompts.SEARCH_OUTAGE
            case entries.Read(excerpts=excerpts):
                share = limit and limit // max(len(excerpts), 1)
                return "\n".join(self.page(excerpt, share) for excerpt in excerpts) or prompts.NO_RESULTS
            case entries.Unreadable():
                return result.error
            case entries.Refused():
                return result.why
        return prompts.REOPENED  # the answer to write_report, which is seen only if research is reopened


def short_hit(hit: Hit) -> str:
    return f"- {one_line(hit.title, 60)}\n  {_address(hit)}"


def _address(hit: Hit) -> str:
    return f"id: {hit.id}" if hit.id else hit.url


def _results(hits: Sequence[Hit], limit: int | None) -> str:
    lines = [f"- {it.title}{quoting.dated(it.published)}\n  {_address(it)}\n  {it.snippet}" for it in hits]
    if limit is not None and tokens(lines) > limit:
        # The URLs are what the model still needs, so they may take more than their share.
        lines = list(map(short_hit, hits))
        lines = within(lines, 4 * limit) or lines[:1]
    return quoting.results(lines)
