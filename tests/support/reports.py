"""Take a model's text through the steps of a report, with no agent and no judge."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from research_core.api.evidence import Claim, Evidence, Source
from research_core.document import Document
from research_core.report.publishing import publish
from research_core.report.reader.draft import Draft, DraftLike
from research_core.report.reader.known_sources import KnownSources
from research_runner.checks import chain, readings
from research_runner.checks.checker import CheckContext
from research_runner.journal.journal import Journal
from research_runner.tools.urls import canonical
from tests.support.clock import Clock
from tests.support.storage import StandInStorage

NOW = datetime(2025, 1, 1, tzinfo=UTC)


def document(text: str, *, title: str = "", url: str = "https://a.example/") -> Document:
    return replace(Document.new(url, title, text), text=text, fetched_at=NOW)


def source(number: int, saved: Document) -> Source:
    return Source(id=number, url=saved.url, title=saved.title, fetched_at=NOW, sha256=saved.sha256)


def parse(
    markdown: str, urls: Mapping[str, int] | None = None, titles: Mapping[int, str] | None = None
) -> Draft:
    return Draft(markdown, KnownSources(urls or {}, canonical, titles))


def published(draft: DraftLike, failed: Collection[int] = ()) -> tuple[str, Evidence]:
    """As if every claim had passed but for those in `failed`, which may name uncited statements too."""
    claims = [
        Claim(
            id=it.id,
            text=it.text,
            sources=list(it.sources),
            verdict="unsupported" if it.id in failed else "supported",
        )
        for it in draft.statements
        if it.is_cited or it.id in failed
    ]
    return publish(draft, claims, [])


def check(draft: Draft, documents: Mapping[int, Document]) -> list[Claim]:
    async def load(number: int) -> Document | None:
        return documents.get(number)

    async def work() -> list[Claim]:
        context = CheckContext(Journal(StandInStorage("thread"), []), model=None)
        return await chain.check(await readings.gather(draft.claims, load), load, context)

    return Clock().run(work())
