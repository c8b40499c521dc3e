"""Full-text search over a manual's pages, ranked by SQLite's BM25."""

import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import lxml.html

# Lists of links to everything, which would match any query.
_NOT_PROSE = re.compile(r"bookindex|index|sql-keywords-appendix|release.*")
_STOP_WORDS = re.compile(r"an?|and|are|can|do|does|for|how|in|is|it|of|on|or|the|to|what|when|which|why|with")


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    passages: list[tuple[str, str]]
    """Each with the term or heading that it stands under."""


@dataclass(frozen=True)
class Hit:
    page: str
    title: str
    snippet: str


def _text(element: lxml.html.HtmlElement) -> str:
    return " ".join(element.text_content().split())


def _passages(page: lxml.html.HtmlElement) -> list[tuple[str, str]]:
    """Each paragraph, with the term that it defines if it stands in a definition list."""
    passages = []
    for paragraph in page.iter("p"):
        term = paragraph.xpath("parent::dd/preceding-sibling::dt[1]")
        passages.append((_text(term[0]) if term else "", _text(paragraph)))
    return passages


def postgresql_pages(folder: Path) -> Iterator[Page]:
    for path in sorted(folder.glob("*.html")):
        if not _NOT_PROSE.fullmatch(path.stem):
            page = lxml.html.fromstring(path.read_bytes())
            yield Page(path.name, " ".join(page.findtext(".//title", path.stem).split()), _passages(page))


def search_words(query: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", query.lower()) if not _STOP_WORDS.fullmatch(word)]


class Index:
    """A page ranks by its three best paragraphs, so one passing mention does not beat a treatment."""

    def __init__(self, pages: Iterable[Page], *, snippet_words: int = 32) -> None:
        self._snippet_words = snippet_words
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            "CREATE VIRTUAL TABLE passages USING fts5(page UNINDEXED, title, term, body, tokenize=porter)"
        )
        for page in pages:
            rows = [(page.path, page.title, term, body) for term, body in page.passages]
            self._database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)

    def search(self, query: str, limit: int = 5) -> list[Hit]:
        words = search_words(query)
        if not words:
            return []
        with self._lock:
            rows = self._database.execute(
                "SELECT page, title, term, snippet(passages, 3, '', '', '…', ?), rank"
                " FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT 200",
                [self._snippet_words, " OR ".join(f'"{word}"' for word in words)],
            ).fetchall()
        ranks: dict[str, list[float]] = {}
        hits: dict[str, Hit] = {}
        for page, title, term, snippet, rank in rows:
            ranks.setdefault(page, []).append(rank)
            hits.setdefault(page, Hit(page, title, f"{term}: {snippet}" if term else snippet))
        # FTS5's ranks are negative, and the lowest is the best.
        return sorted(hits.values(), key=lambda hit: sum(ranks[hit.page][:3]))[:limit]
