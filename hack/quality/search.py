"""Search over several manuals.

The demo ranks a page by its best paragraphs. Across manuals that lets one stray paragraph with a rare word
win, so here its ranking is merged with one of whole pages, which favours those that have all the words.
"""

import re
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator, Sequence

from hack.demo.index import Hit, Index, Page, search_words
from hack.quality import pages
from hack.quality.manuals import Manual

RESULTS = 8
_CANDIDATES = 40
_PASSAGE_WORDS = 40


class Search:
    def __init__(self, manuals: Sequence[Manual]) -> None:
        read = [page for manual in manuals for page in _pages(manual)]
        self._passages = Index(read, snippet_words=56)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE pages USING fts5(path, title, body, tokenize=porter)")
        self._database.executemany(
            "INSERT INTO pages VALUES (?, ?, ?)",
            ((it.path, it.title, " ".join(f"{term} {text}" for term, text in it.passages)) for it in read),
        )

    def __call__(self, query: str) -> list[Hit]:
        query = re.sub(r"\bsite:\S+", "", query)
        hits = {hit.page: hit for hit in self._passages.search(query, _CANDIDATES)}
        if not hits:
            return []
        # Reciprocal rank fusion.
        scores: Counter[str] = Counter()
        for ranking in (hits, self._whole_pages(query)):
            scores.update({path: 1 / (5 + place) for place, path in enumerate(ranking)})
        return [hits[path] for path, _ in scores.most_common() if path in hits][:RESULTS]

    def _whole_pages(self, query: str) -> list[str]:
        with self._lock:
            rows = self._database.execute(
                "SELECT path FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 8, 8, 1) LIMIT ?",
                [" OR ".join(f'"{word}"' for word in search_words(query)), _CANDIDATES],
            )
            return [path for (path,) in rows]


def _pages(manual: Manual) -> Iterator[Page]:
    for path in manual.prose():
        title, passages = pages.read(manual.folder / path)
        # Queries name the product, and many titles do not.
        if manual.label.lower() not in title.lower():
            title = f"{manual.label}: {title}"
        yield Page(path, title, _joined(passages))


def _joined(passages: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Short passages under one heading become one: BM25 favours scraps, which make poor snippets."""
    joined: list[tuple[str, str]] = []
    for heading, text in passages:
        if text == heading:
            continue
        if joined and joined[-1][0] == heading and len(joined[-1][1].split()) < _PASSAGE_WORDS:
            joined[-1] = heading, f"{joined[-1][1]} {text}"
        else:
            joined.append((heading, text))
    return joined
