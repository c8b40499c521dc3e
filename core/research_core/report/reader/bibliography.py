"""Drop the model's own list of sources: code writes that section, from what was really fetched."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from research_core.prose.scripts import fold, length_in_words
from research_core.prose.sentences import STOPS
from research_core.report.reader.line import Cite, Line, is_cited
from research_core.report.reader.markdown import Node
from research_core.report.tree import BlockKind

_NAMES = """sources?|references?|reference list|citations?|bibliography|works cited|footnotes|endnotes|
    further reading|quellen?(?:angaben?|verzeichnis)?|literatur(?:verzeichnis)?|referenzen|einzelnachweise|
    bibliogra(?:ph|f)i[ea]|fuentes?|referencias?|font[ei]s?|riferimenti|bronnen|referenties|källor|kilder|
    lähteet|źródła|zdroje|források|surse|kaynak(?:lar|ça)|sumber|referensi|daftar pustaka|nguồn|
    tài liệu tham khảo|источники|список (?:литературы|источников)|литература|ссылки|джерела|πηγές|מקורות|
    المصادر|المراجع|منابع|स्रोत|संदर्भ|แหล่งที่มา|(?:เอกสาร|แหล่ง)?อ้างอิง|(?:参考|资料|信息|引用)?来源|
    (?:參考|資料)?來源|参考(?:文献|资料|資料|链接)?|參考(?:文獻|資料)|引用(?:文献)?|出典|情報源|ソース|출처|
    참고 ?(?:문헌|자료)"""
_NAME = fold(re.sub(r"\n *", "", _NAMES))
_TITLE = re.compile(
    rf"[\W\d]{{0,6}}(?:(?:list of|key|cited|main|selected) )?(?:{_NAME})"
    rf"(?: (?:used|cited|consulted|consultadas|list|(?:and|&) (?:{_NAME}|links|notes)))?\W{{0,3}}"
)
_URL = re.compile(r"https?://|\bwww\.")
_YEAR_OF_A_WORK = re.compile(r"\((?:\d{4}|n\.d\.)[^()]{0,20}\)\.|[,.] \d{4}\.")


@dataclass(frozen=True)
class _Entry:
    """One line of text, as a list of sources would have for each."""

    text: str
    cites: list[Cite]
    kind: BlockKind
    """Of the block that it is in."""

    @property
    def has_url(self) -> bool:
        return any(cite.url for cite in self.cites) or _URL.search(self.text) is not None

    @property
    def leads(self) -> bool:
        return any(cite.at == 0 and cite.form == "marker" for cite in self.cites)

    @property
    def is_sentence(self) -> bool:
        return self.text.endswith(tuple(STOPS)) and length_in_words(self.text) >= 4

    def is_finding(self, titles: Mapping[int, str]) -> bool:
        """Whether it says something, and does more than name a source."""
        if self.leads or self.has_url:
            return False
        if not self.cites:
            return self.is_sentence and self.kind == "paragraph" and not _YEAR_OF_A_WORK.search(self.text)
        if self.is_sentence or (self.kind == "paragraph" and self.text.endswith(tuple(STOPS))):
            return True
        own, words = fold(self.text), length_in_words(self.text)
        for title in filter(None, (fold(titles.get(cite.source or 0, "")) for cite in self.cites)):
            if own in title or (title in own and words <= length_in_words(title) + 3):
                return False
        return words >= 4 or (words >= 2 and any(map(str.isdigit, own)))

    @property
    def is_reference(self) -> bool:
        if self.leads and self.text.startswith(":"):  # "[^1]: A footnote."
            return True
        if not self.has_url:
            return False
        labels = sum(cite.label_length for cite in self.cites)
        bare = any(cite.form == "url" for cite in self.cites) or _URL.search(self.text) is not None
        if self.is_sentence:  # "[1] Smith. A study of cats. https://..."
            return self.leads and self.cites[-1].form == "url" and self.cites[-1].at == len(self.text)
        return self.leads or labels * 2 >= len(self.text) or (bare and self.kind == "numbers")


def without_sources(blocks: list[Node[Line]], titles: Mapping[int, str]) -> list[Node[Line]]:
    """`titles` are those of the sources, by number."""
    kept: list[Node[Line]] = []
    title: Node[Line] | None = None  # of the section being dropped
    restored = False
    for block in blocks:
        if title and block.kind == "heading" and (block.number or 0) <= (title.number or 6):
            title = None
        if _is_title(block):
            title, restored = block, False
        elif title is None:
            kept.append(block)
        elif any(entry.is_finding(titles) for entry in (*_entries(block), *_table_rows(block))):
            # "Sources" may also head a real section, on sources of energy, say.
            kept += [block] if restored else [title, block]
            restored = True
    return _without_unnamed(kept)


def _is_title(block: Node[Line]) -> bool:
    if block.kind not in ("heading", "paragraph"):
        return False
    first, *rest = _entries(block)
    # "Sources: [1], [2]" cites the block above it, and is no title.
    return _TITLE.fullmatch(fold(first.text)) is not None and (bool(rest) or not first.cites)


def _without_unnamed(blocks: list[Node[Line]]) -> list[Node[Line]]:
    """Drop a list at the end that has the shape of sources, whatever its heading says."""
    start = len(blocks)
    while start and _is_list_of_sources(blocks[start - 1]):
        start -= 1
    if start == len(blocks) and len(blocks) > 2 and blocks[-2].kind == "heading":
        entries = list(_entries(blocks[-1]))
        titles = len(entries) > 1 and all(entry.leads and not entry.is_sentence for entry in entries)
        if titles and any(is_cited(block) for block in blocks[:-2]):
            start -= 1
    if start in (0, len(blocks)):
        return blocks
    above = blocks[start - 1]
    is_label = above.kind == "paragraph" and not is_cited(above) and length_in_words(above.lines[0].text) < 4
    return blocks[: start - (above.kind == "heading" or is_label)]


def _is_list_of_sources(block: Node[Line]) -> bool:
    entries = list(_entries(block))
    if len(entries) > 1 and not entries[0].cites and length_in_words(entries[0].text) < 4:
        entries = entries[1:]  # its title
    return block.kind != "heading" and bool(entries) and all(entry.is_reference for entry in entries)


def _entries(block: Node[Line]) -> Iterator[_Entry]:
    for part in block.walk():
        if part.kind != "row":
            for line in part.lines:
                yield from _rows(line, block.kind)


def _table_rows(block: Node[Line]) -> Iterator[_Entry]:
    for row in block.children[1:] if block.kind == "table" else ():
        # A citation leads the row only in its first cell.
        cites = [replace(cite, at=cite.at + n) for n, cell in enumerate(row.lines) for cite in cell.cites]
        yield _Entry(" ".join(cell.text for cell in row.lines).strip(), cites, "table")


def _rows(line: Line, kind: BlockKind) -> Iterator[_Entry]:
    start = seen = 0
    for row in line.text.split("\n"):
        cites = []
        while seen < len(line.cites) and (cite := line.cites[seen]).at <= start + len(row):
            cites.append(Cite(cite.at - start, cite.source, cite.url, cite.form, cite.label_length))
            seen += 1
        yield _Entry(row, cites, kind)
        start += len(row) + 1
